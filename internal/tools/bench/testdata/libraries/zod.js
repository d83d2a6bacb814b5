import { z } from "zod";
import { records } from "./samples.js";

const schema = z.object({
  id: z.number().int(),
  title: z.string().min(1),
  url: z.string().startsWith("https:"),
  price: z.number().nonnegative(),
  inStock: z.boolean(),
  tags: z.array(z.string()),
});
const objects = records(1000);
export default () => objects.map((object) => schema.parse(object));
