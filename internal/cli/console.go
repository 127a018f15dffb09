package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// console is what every command shares: results go to out; progress and warnings go to err.
type console struct {
	out, err io.Writer
	json     bool
	seed     uint64
}

// show prints a result as JSON under --json, and through text otherwise.
func show[T any](c *console, result T, text func(*console, T)) error {
	if !c.json {
		text(c, result)
		return nil
	}
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// say prints one line of a result.
func (c *console) say(format string, args ...any) {
	fmt.Fprintf(c.out, format+"\n", args...)
}

func (c *console) warn(format string, args ...any) {
	fmt.Fprintf(c.err, "warning: "+format+"\n", args...)
}

// table prints aligned columns under an upper-case header.
func (c *console) table(header []string, rows [][]string) {
	w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.ToUpper(strings.Join(header, "\t")))
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	w.Flush()
}

// progress returns a function to call, from any goroutine, as work gets done. A terminal shows a
// bar that clears itself when done reaches total; a log gets the label alone.
func (c *console) progress(label string) func(done, total int) {
	if file, ok := c.err.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(c.err, label+"...")
		return func(int, int) {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(c.err),
		progressbar.OptionSetDescription(label),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	return func(done, total int) { _ = bar.Set(steps * done / max(total, 1)) }
}

// writeFile creates a file from what write produces, and leaves any earlier one whole on failure.
func writeFile(path string, write func(io.Writer) error) error {
	var content strings.Builder
	if err := write(&content); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return os.WriteFile(path, []byte(content.String()), 0o644)
}
