import semver from "semver";
import { repeat } from "./samples.js";

const versions = repeat(300, (i) => `${i % 7}.${i % 11}.${i % 5}${i % 4 ? "" : `-beta.${i}`}`);
export default () => semver.sort(versions.filter((version) => semver.satisfies(version, ">=1.2.0 <5 || ^6.1")));
