// Every host looks alike.

module.exports = {
  EOL: "\n",
  devNull: "/dev/null",
  constants: {},
  platform: () => "linux",
  type: () => "Linux",
  arch: () => "wasm32",
  machine: () => "wasm32",
  release: () => "",
  version: () => "",
  endianness: () => "LE",
  homedir: () => "/",
  tmpdir: () => "/tmp",
  hostname: () => "grotto",
  cpus: () => [],
  availableParallelism: () => 1,
  networkInterfaces: () => ({}),
  uptime: () => require("node:process").uptime(),
};
