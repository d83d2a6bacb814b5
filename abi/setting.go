package abi

// A Setting is a value that a package asks each of its users for, such as the address of their
// own server. The package reads it in process.env, and its manifest's rules may hold ${NAME}.
// A setting is no secret: it is stored, shown and audited as it is.
type Setting struct {
	// Type is [SettingString] if it is empty.
	Type        SettingType `json:"type,omitempty"`
	Description string      `json:"description,omitempty"`
	// Required says that the package cannot run without a value.
	Required bool `json:"required,omitzero"`
	// Default is a string, a float64 or a bool, or nil if there is none.
	Default any `json:"default,omitzero"`
}

// A SettingType says which values a [Setting] takes. A package reads each as text.
type SettingType string

// The types of setting.
const (
	SettingString SettingType = "string"
	// SettingURL is an http or https URL with no query, which a package reads with no final slash.
	SettingURL     SettingType = "url"
	SettingNumber  SettingType = "number"
	SettingBoolean SettingType = "boolean"
)
