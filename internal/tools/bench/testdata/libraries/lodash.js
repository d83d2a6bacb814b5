import _ from "lodash";
import { records } from "./samples.js";

const objects = records(300);
export default () => {
  const groups = _.groupBy(_.sortBy(_.cloneDeep(objects), "title"), (object) => object.tags[0]);
  return _.mapValues(groups, (group) => _.uniq(group.map((object) => _.camelCase(object.title))));
};
