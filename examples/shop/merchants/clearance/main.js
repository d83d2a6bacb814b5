import { stock } from "grotto:host";

/** @param {{sku: string, cents: number, quantity: number}[]} cart */
export function discount(cart) {
  const overstocked = cart.filter((item) => stock(item.sku) > 100);
  const cents = overstocked.reduce((sum, item) => sum + Math.round(item.cents * item.quantity * 0.25), 0);
  return { cents, reason: `a quarter off ${overstocked.map((item) => item.sku).join(", ")}` };
}
