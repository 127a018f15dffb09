// Command generate writes the AVX2 kernels. It is a module of its own, so that the product does
// not depend on avo. Run it with go generate ./internal/nn/kernel.
//
// Operands are in Go's order, with the destination last.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	vectorBytes = 4 * lanes
)

func main() {
	ConstraintExpr("amd64,!purego")
	panel{name: "mulAdd64", vectors: 8, rows: []int{1}}.generate()
	panel{name: "mulAdd32", vectors: 4, rows: []int{1}}.generate()
	panel{name: "mulAdd16", vectors: 2, rows: []int{4, 2, 1}}.generate()
	panel{name: "mulAdd8", vectors: 1, rows: []int{4, 2, 1}, masked: true}.generate()
	multiply()
	relu()
	reluBackward()
	update()
	lstmForward()
	lstmBackward()
	Generate()
}

func function(name, parameters, doc string) {
	TEXT(name, NOSPLIT, "func("+parameters+")")
	Doc(name + " " + doc)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

// parameter loads an integer or a pointer.
func parameter(name string) reg.Register { return Load(Param(name), GP64()) }

func load(from Op) reg.VecVirtual {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

func broadcast(from Mem) reg.VecVirtual {
	v := YMM()
	VBROADCASTSS(from, v)
	return v
}

// compute returns the result of an instruction that has two sources.
func compute(instruction func(...Op), x, y Op) reg.VecVirtual {
	v := YMM()
	instruction(x, y, v)
	return v
}

func product(x Op, y reg.VecVirtual) reg.VecVirtual { return compute(VMULPS, x, y) }
