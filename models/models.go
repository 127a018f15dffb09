// Package models holds the base model that ships with Tiercast. README.md is its card.
package models

import (
	_ "embed" // for the model's file
	"fmt"
	"sync"

	"tiercast/internal/forecast"
)

//go:embed base.onnx
var file []byte

var base = sync.OnceValues(func() (*forecast.Model, error) { return forecast.Decode(file) })

// Base returns the model that forecasts any resource without having seen it. All callers share it.
func Base() (*forecast.Model, error) {
	model, err := base()
	if err != nil {
		return nil, fmt.Errorf("reading the built-in base model: %w", err)
	}
	return model, nil
}
