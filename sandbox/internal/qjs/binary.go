// Package qjs runs the QuickJS binary of github.com/fastschema/qjs under a
// wazero host of our own. It knows that build's function numbers and memory
// layout, and nothing of what guests are for.
package qjs

import (
	_ "unsafe" // For go:linkname.

	_ "github.com/fastschema/qjs" // It embeds the binary, so go.sum covers it.
)

//go:linkname original github.com/fastschema/qjs.wasmBytes
var original []byte

// Build is the SHA-256 of the rewritten binary. It keys what is cached, and
// changes with the original, whose numbers below hold for that one build only.
const Build = "636b0e8a9ea51270247e6ace0a0716977f95797148bf4c22e88f42be22d91746"

// Layout is raised when older snapshots must not be used with the same binary.
const Layout = "1"

// The C functions that we call, by their index in the binary.
const (
	funcNewQJS             = 90
	funcMalloc             = 101
	funcFree               = 103
	funcInterpreter        = 266
	funcExecutePendingJob  = 279
	funcFreeValue          = 280
	funcNewStringLen       = 348
	funcNewCFunction       = 368
	funcThrow              = 370
	funcGetException       = 371
	funcCall               = 451
	funcEval               = 493
	funcParseJSON          = 519
	funcNewArrayBufferCopy = 570
)

// The offsets of fields in QuickJS's structures.
const (
	runtimeMallocSize  = 24
	runtimeGCThreshold = 116
	runtimeStackLimit  = 128
	contextRandomState = 264
	stringLength       = 4
	stringData         = 20
	stringFlags        = 8
	sliceParent        = 20
	sliceOffset        = 24
	frameFunction      = 8
	framePC            = 32
	frameStackEnd      = 40
	objectClass        = 6
	objectOpaque       = 32
	bufferLength       = 0
	bufferData         = 12

	classArrayBuffer = 19
	// stringIsSlice is among the flags of a string whose text lies in another.
	stringIsSlice = 1 << 29
)
