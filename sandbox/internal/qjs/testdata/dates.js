// Dates in UTC: their fields, and the formats that the standard names or that pages and feeds use.

const time = () =>
  pick([() => below(2 ** 31) * 1000 + below(1000), () => (below(2 ** 32) - 2 ** 31) * 4e6, () => pick([0, -1, 8.64e15, 8.64e15 + 1, 0 / 0, 1.9])])();
const field = () => pick([below(12), below(32), below(100), 1900 + below(200), -below(400), 1.7, 1e9, 0 / 0, undefined, "3"]);
const two = (count, first = 0) => `${first + below(count)}`.padStart(2, "0");
const year = () => `${1960 + below(100)}`;
const month = () => pick(["Jan", "Feb", "Sep", "Dec", "March", "September", "october", "NOV"]);
const clock = () => `${two(24)}:${two(60)}${pick(["", `:${two(60)}`])}`;
const fraction = () => pick(["", ".5", ".123", ".123456"]);
// The original misreads a negative offset in a date that has a space before its time.
let isBesideNode = true;
const offset = () => pick(["", "Z", "+01:00", "+0200", ...(isBesideNode ? ["-05:30", "-0800"] : [])]);
const zone = () => pick(["", " GMT", " UTC", " +0100", " -0800", " GMT+0530", " EST", " PDT", " Z"]);
const twelveHours = () => pick(["", ` ${1 + below(12)}:${two(60)} ${pick(["AM", "PM", "pm"])}`]);

const formats = [
  () => `${pick([year(), "0001", "+012345", "-000001"])}${pick(["", `-${two(12, 1)}`, `-${two(12, 1)}-${two(28, 1)}`])}`,
  () => `${year()}-${two(13, 1)}-${two(32, 1)}T${clock()}${offset()}`,
  () => `${year()}-${two(12, 1)}-${two(28, 1)}${pick("T ")}${two(24)}:${two(60)}:${two(60)}${fraction()}${offset()}`,
  () => `${pick(["", "Tue, "])}${1 + below(28)} ${month()} ${year()} ${clock()}${zone()}`,
  () => `${pick(["", "Monday, "])}${month()} ${1 + below(28)}, ${year()}${twelveHours()}`,
  () => `${1 + below(12)}/${1 + below(28)}/${year()}${pick([twelveHours(), ` ${clock()}`])}`,
  () => `${year()}/${two(12, 1)}/${two(28, 1)}${pick(["", ` ${clock()}`])}`,
  () => `Wed, ${two(28, 1)}-${month()}-${year()} ${clock()} GMT`,
];
const units = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];

globalThis.generate = (peer) => {
  isBesideNode = peer === "node";
  const date = new Date(time());
  const [input, work] = pick([
    () => [date.getTime(), () => [...units, "Day"].flatMap((unit) => [date[`get${unit}`](), date[`getUTC${unit}`]()])],
    () => [date.getTime(), () => [date.toJSON(), date.toUTCString(), date.toDateString(), date.toString().split(" (")[0], date.toISOString()]],
    () => [date.getTime(), () => [date.toJSON(), ...(date.getFullYear() > 99 ? [date.toUTCString(), `${date}`] : [])].map(Date.parse)],
    (values = [field(), field(), ...some(5, field)]) => [values, () => [Date.UTC(...values), new Date(...values).getTime()]],
    (name = `set${pick(["", "UTC"])}${pick(units)}`, values = some(3, field)) => [[date.getTime(), name, values], () => date[name](...values)],
    (text = pick(formats)()) => [text, () => Date.parse(text)],
    (text = pick(formats)()) => [text, () => Date.parse(text)],
  ])();
  return `${show(input)} ${attempt(work)}`;
};
