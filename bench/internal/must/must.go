// Package must ends a benchmark at its first error.
package must

import "log"

// Do exits on an error.
func Do(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Get returns a value, or exits on the error that came with it.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
