package importer

import (
	"strings"

	"tiercast/internal/catalog"
	"tiercast/internal/resource"
)

// Sizes says what size each resource had. It is the value of a flag that may be repeated: P1v3x2 is
// for every resource, and shop=P1v3x2 for one.
type Sizes []namedSize

type namedSize struct {
	name string // empty for all
	size catalog.Size
}

// Set adds sizes from a list with commas between them.
func (s *Sizes) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		name, spelling, named := strings.Cut(text, "=")
		if !named {
			name, spelling = "", text
		}
		size, err := catalog.ParseSize(spelling)
		if err != nil {
			return err
		}
		*s = append(*s, namedSize{strings.TrimSpace(name), size})
	}
	return nil
}

func (s *Sizes) String() string {
	var texts []string
	for _, n := range *s {
		texts = append(texts, strings.TrimPrefix(n.name+"="+n.size.String(), "="))
	}
	return strings.Join(texts, ",")
}

// Type names the value in a command's help.
func (*Sizes) Type() string { return "[name=]size" }

// of returns the size given for a resource by name, or else the one for all, or else none.
func (s Sizes) of(id resource.ID) (size catalog.Size, byName bool) {
	for _, n := range s {
		if n.name != "" && id.Is(n.name) {
			size, byName = n.size, true
		} else if n.name == "" && !byName {
			size = n.size
		}
	}
	return size, byName
}
