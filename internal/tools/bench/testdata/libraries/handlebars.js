import Handlebars from "handlebars/dist/handlebars.js";
import { records } from "./samples.js";

const template = `{{#each items}}<li class="{{#if inStock}}in{{else}}out{{/if}}"><a href="{{url}}">{{title}}</a>
  {{#each tags}}<b>{{this}}</b>{{/each}} {{text}}</li>{{/each}}`;
const items = records(200);
export default () => Handlebars.compile(template)({ items });
