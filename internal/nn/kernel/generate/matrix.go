package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// panel is a kernel that computes dst = a·b + c for a strip of columns, a block of rows at a time.
// A block's sums stay in registers; eight of them hide the latency of FMA.
type panel struct {
	name    string
	vectors int   // the width of the strip
	rows    []int // the heights of the blocks, tallest first, at most four
	masked  bool  // whether a mask picks the columns
}

func (p panel) generate() {
	parameters := "dst, a, b, c *float32, dstStride, aRow, aCol, bStride, cStride, m, k int"
	doc := fmt.Sprintf("sets dst = a·b + c for %d columns.", p.vectors*lanes)
	read, write := func(from Mem) reg.VecVirtual { return load(from) }, func(v reg.VecVirtual, to Mem) { VMOVUPS(v, to) }
	if p.masked {
		parameters, doc = parameters+", mask *int32", "sets dst = a·b + c for the columns whose mask is negative."
	}
	function(p.name, parameters, doc)
	if p.masked {
		mask := load(Mem{Base: parameter("mask")})
		read = func(from Mem) reg.VecVirtual {
			v := YMM()
			VMASKMOVPS(from, mask, v)
			return v
		}
		write = func(v reg.VecVirtual, to Mem) { VMASKMOVPS(v, mask, to) }
	}
	dst, a, c, m := parameter("dst"), parameter("a"), parameter("c"), parameter("m")
	dstStride, aRow, aCol, bStride, cStride := stride("dstStride"), stride("aRow"), stride("aCol"), stride("bStride"), stride("cStride")
	aRow3 := GP64()
	LEAQ(Mem{Base: aRow, Index: aRow, Scale: 2}, aRow3)

	for _, rows := range p.rows {
		block, inner, done := fmt.Sprint("block", rows), fmt.Sprint("inner", rows), fmt.Sprint("done", rows)
		Label(block)
		CMPQ(m, Imm(uint64(rows)))
		JL(LabelRef(done))
		sums := make([][]reg.VecVirtual, rows)
		for i := range sums {
			for j := range p.vectors {
				sums[i] = append(sums[i], read(Mem{Base: c, Disp: j * vectorBytes}))
			}
			ADDQ(cStride, c)
		}

		column, b, k := GP64(), parameter("b"), parameter("k")
		MOVQ(a, column)
		Label(inner)
		var factors []reg.VecVirtual
		for _, at := range []Mem{{Base: column}, {Base: column, Index: aRow, Scale: 1}, {Base: column, Index: aRow, Scale: 2}, {Base: column, Index: aRow3, Scale: 1}}[:rows] {
			factors = append(factors, broadcast(at))
		}
		for j := range p.vectors {
			row := read(Mem{Base: b, Disp: j * vectorBytes})
			for i, factor := range factors {
				VFMADD231PS(row, factor, sums[i][j])
			}
		}
		ADDQ(aCol, column)
		ADDQ(bStride, b)
		DECQ(k)
		JNZ(LabelRef(inner))

		for i := range sums {
			for j, sum := range sums[i] {
				write(sum, Mem{Base: dst, Disp: j * vectorBytes})
			}
			ADDQ(dstStride, dst)
		}
		LEAQ(Mem{Base: a, Index: aRow, Scale: uint8(rows)}, a)
		SUBQ(Imm(uint64(rows)), m)
		JMP(LabelRef(block))
		Label(done)
	}
	finish()
}

// stride loads a distance in numbers as one in bytes.
func stride(name string) reg.Register {
	r := parameter(name)
	SHLQ(Imm(2), r)
	return r
}
