import { use } from "react";
import "./tides.css";

const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: '{"port":"Staffa"}' };
const forecast = fetch("/api/tides", request).then((response) => response.json());

export default function Tides() {
  return (
    <>
      <p>Boats land at the cave only within two hours of high water, and never in a westerly swell.</p>
      <table>
        <thead>
          <tr>
            <th>Day</th>
            <th>High water</th>
          </tr>
        </thead>
        <tbody>
          {use(forecast).map(({ day, time }) => (
            <tr key={day}>
              <td>{day}</td>
              <td>{time}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
