/** @param {{sku: string, cents: number, quantity: number}[]} cart */
export function discount(cart) {
  const cents = cart.reduce((sum, item) => sum + Math.floor(item.quantity / 3) * item.cents, 0);
  return { cents, reason: "every third one is free" };
}
