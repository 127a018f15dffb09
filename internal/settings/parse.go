package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"

	"tiercast/internal/fuzzy"
)

// MaxSize is the longest document, in bytes: room for an entry for each of 5,000 resources.
const MaxSize = 1 << 20

// Load reads a settings file. With no path it returns the defaults.
func Load(path string) (*Settings, error) {
	if path == "" {
		return Default(), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	s, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Parse reads and checks a settings document. An error names the key at fault.
func Parse(text []byte) (*Settings, error) {
	s := Default()
	s.Text = string(text)
	if err := s.read(text); err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	return s, nil
}

func (s *Settings) read(text []byte) error {
	root, err := document(text)
	if root == nil {
		return err
	}
	if err := decode(root, s); err != nil {
		return err
	}
	if len(s.Kinds) == 0 {
		return errors.New("kinds: name at least one, or remove the key")
	}
	if s.Select != nil && len(s.Select) == 0 {
		return errors.New("select: an empty list is ambiguous: remove the key to select everything")
	}
	if err := s.readPrices(); err != nil {
		return err
	}
	if s.Tuner, err = fuzzy.Parse(s.FuzzyRules); err != nil {
		return err
	}
	if err := s.checkRules(&s.Defaults); err != nil {
		return fmt.Errorf("defaults.%w", err)
	}
	for i := range s.Resources {
		override := &s.Resources[i]
		override.Rules = s.Defaults
		if err := decode(override.node, override); err != nil {
			return err
		}
		if err := override.Selector.check(); err != nil {
			return fmt.Errorf("line %d: resources[%d]: %w", override.node.Line, i+1, err)
		}
		if err := s.checkRules(&override.Rules); err != nil {
			return fmt.Errorf("line %d: resources[%d].%w", override.node.Line, i+1, err)
		}
	}
	if err := checkSelectors("select", s.Select); err != nil {
		return err
	}
	return checkSelectors("exclude", s.Exclude)
}

// document returns the root of the only document in text, and nil if that is empty.
func document(text []byte) (*yaml.Node, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("longer than %d MiB: select resources by tag or group instead of one by one", MaxSize>>20)
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, errors.New("a second document follows ---: merge the two")
	}
	// The library's own pass refuses repeated keys, and aliases that expand without bound.
	var repeated *yaml.TypeError
	if err := first.Decode(new(any)); errors.As(err, &repeated) {
		return nil, errors.New(repeated.Errors[0])
	} else if err != nil {
		return nil, err
	}
	switch root := first.Content[0]; {
	case root.Tag == "!!null":
		return nil, nil
	case root.Kind != yaml.MappingNode:
		return nil, errors.New("expected YAML with keys such as defaults and resources")
	default:
		return root, nil
	}
}

func checkSelectors(key string, selectors []Selector) error {
	for i, selector := range selectors {
		if err := selector.check(); err != nil {
			return fmt.Errorf("%s[%d]: %w", key, i+1, err)
		}
	}
	return nil
}
