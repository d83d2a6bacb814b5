package abi

// Config is a user's or a tenant's settings, as config.json holds them.
type Config struct {
	// Plugins names the plugin to use for search, fetch, parse and ask. A kind
	// left out uses its built-in default.
	Plugins map[Kind]string `json:"plugins,omitempty"`
	// Variables are looked up before the environment. The last of a name wins.
	Variables []Variable `json:"variables,omitempty"`
	// Engines lists the built-in engines in use, in place of the default set.
	Engines []string `json:"engines,omitzero"`
	// LAN holds rules for the private URLs that a remote client may fetch.
	LAN    []string `json:"lan,omitempty"`
	Limits Limits   `json:"limits,omitzero"`
	// Proxy is the URL of an HTTP proxy for requests to public hosts.
	Proxy string `json:"proxy,omitempty"`
	// CAFile is the path of PEM certificates to trust beside the system's.
	CAFile string `json:"caFile,omitempty"`
	// Browser is the name or path of the Chromium that renders pages, in place of the one on PATH.
	Browser string `json:"browser,omitempty"`
	// Headers holds what the built-in fetch sends for the user's URLs, by host[:port] and then by header.
	// In a value, ${NAME} stands for a variable, which is treated as a secret.
	Headers map[string]map[string]string `json:"headers,omitempty"`
}

// A Variable is a setting or a key, by name.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
