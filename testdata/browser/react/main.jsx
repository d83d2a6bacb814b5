import { lazy, Suspense } from "react";
import { createRoot } from "react-dom/client";

const Tides = lazy(() => import("./tides.jsx"));

createRoot(document.getElementById("root")).render(
  <main>
    <h1>Tides at Staffa</h1>
    <Suspense fallback="Loading…">
      <Tides />
    </Suspense>
  </main>,
);
