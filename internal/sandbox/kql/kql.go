// Package kql parses the part of the Kusto query language that the sandbox runs, and refuses the rest:
//
//	query     = table { "|" "where" condition { "and" condition } }
//	            [ "|" "project" column { "," column } ] [ "|" "order" "by" name [ "asc" | "desc" ] ]
//	condition = path ( "==" | "=~" ) string | path ( "in" | "in~" ) "(" string { "," string } ")"
//	          | path ( "<" | "<=" | ">" | ">=" ) "datetime" "(" RFC 3339 ")"
//	column    = name [ "=" ( path | "tostring" "(" path ")" ) ]
package kql

import (
	"strings"
	"time"
)

// Query is a parsed query.
type Query struct {
	Table     string
	Where     []Condition
	Project   []Column // empty for every column
	OrderBy   string
	Ascending bool
}

// Column is one column of the result, and the path of its value in the table.
type Column struct{ Name, Path string }

// Condition compares the value at a path with strings or with a time.
type Condition struct {
	Path, Operator string
	Time           time.Time
	strings        map[string]bool // in lower case where the operator ignores case
}

// OnTime reports whether the condition compares with a time.
func (c Condition) OnTime() bool { return c.strings == nil }

func (c Condition) fold(s string) string {
	if strings.HasSuffix(c.Operator, "~") {
		return strings.ToLower(s)
	}
	return s
}

// Allows reports whether every condition on a path holds for a string.
func (q *Query) Allows(path, value string) bool {
	for _, c := range q.Where {
		if c.Path == path && !c.strings[c.fold(value)] {
			return false
		}
	}
	return true
}

// Span narrows [from, to) to the times that the conditions on a path allow.
func (q *Query) Span(path string, from, to time.Time) (time.Time, time.Time) {
	for _, c := range q.Where {
		bound := c.Time
		if c.Operator == ">" || c.Operator == "<=" {
			bound = bound.Add(time.Nanosecond)
		}
		switch {
		case c.Path != path || !c.OnTime():
		case c.Operator[0] == '>' && bound.After(from):
			from = bound
		case c.Operator[0] == '<' && bound.Before(to):
			to = bound
		}
	}
	return from, to
}

// Paths lists every path that the query reads, for a table to check against its own.
func (q *Query) Paths() []string {
	var paths []string
	for _, c := range q.Where {
		paths = append(paths, c.Path)
	}
	for _, c := range q.Project {
		paths = append(paths, c.Path)
	}
	return paths
}
