package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The rows of the kernel package's table of constants. Polynomials start with their highest power.
const (
	lowerLimit, upperLimit, half  = 0, 1, 2
	numerator, numeratorTerms     = 3, 7
	denominator, denominatorTerms = numerator + numeratorTerms, 4
)

// constants is the address of that table, in which each row is one number across a vector.
type constants struct{ base reg.Register }

func (c constants) row(i int) Mem { return Mem{Base: c.base, Disp: i * vectorBytes} }

func (c constants) polynomial(x reg.VecVirtual, first, terms int) reg.VecVirtual {
	sum := load(c.row(first))
	for i := 1; i < terms; i++ {
		VFMADD213PS(c.row(first+i), x, sum)
	}
	return sum
}

func (c constants) tanh(x Op) reg.VecVirtual {
	bounded := compute(VMINPS, compute(VMAXPS, x, load(c.row(lowerLimit))), load(c.row(upperLimit)))
	square := product(bounded, bounded)
	above := product(bounded, c.polynomial(square, numerator, numeratorTerms))
	return compute(VDIVPS, c.polynomial(square, denominator, denominatorTerms), above)
}

func (c constants) sigmoid(x Op) reg.VecVirtual {
	oneHalf := load(c.row(half))
	y := c.tanh(product(x, oneHalf))
	VFMADD213PS(oneHalf, oneHalf, y)
	return y
}

func lstmForward() {
	function("lstmForwardAVX2", "n int, input, output, forget, candidate, previous, cell, squashed, hidden []float32, constants *float32", "is LSTM.Forward for n units.")
	c := constants{parameter("constants")}
	sweep([]string{"input", "output", "forget", "candidate", "previous", "cell", "squashed", "hidden"}, func(at []Mem) {
		previous, cellOut, squashedOut, hidden := at[4], at[5], at[6], at[7]
		i, o, f, g := c.sigmoid(at[0]), c.sigmoid(at[1]), c.sigmoid(at[2]), c.tanh(at[3])
		cell := product(previous, f)
		VFMADD231PS(i, g, cell)
		squashed := c.tanh(cell)
		for gate, value := range []reg.VecVirtual{i, o, f, g} {
			VMOVUPS(value, at[gate])
		}
		VMOVUPS(cell, cellOut)
		VMOVUPS(squashed, squashedOut)
		VMOVUPS(product(o, squashed), hidden)
	})
}

func lstmBackward() {
	function("lstmBackwardAVX2", "n int, input, output, forget, candidate, previous, squashed, dHidden, dCell []float32", "is LSTM.Backward for n units.")
	// fade returns x·(1 - y), the form that the slopes of both sigmoid and tanh take.
	fade := func(x, y reg.VecVirtual) reg.VecVirtual {
		result := load(x)
		VFNMADD231PS(x, y, result)
		return result
	}
	sweep([]string{"input", "output", "forget", "candidate", "previous", "squashed", "dHidden", "dCell"}, func(at []Mem) {
		i, o, f, g := load(at[0]), load(at[1]), load(at[2]), load(at[3])
		previous, squashed, dHidden, dCell := load(at[4]), load(at[5]), load(at[6]), at[7]
		dc := compute(VADDPS, dCell, fade(product(dHidden, o), product(squashed, squashed)))
		VMOVUPS(product(product(dc, g), fade(i, i)), at[0])
		VMOVUPS(product(product(dHidden, squashed), fade(o, o)), at[1])
		VMOVUPS(product(product(dc, previous), fade(f, f)), at[2])
		VMOVUPS(fade(product(dc, i), product(g, g)), at[3])
		VMOVUPS(product(dc, f), dCell)
	})
}
