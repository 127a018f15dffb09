package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// notLess is the comparison that is also true for NaN, which must reach the loss and not be hidden.
// For the same reason VMAXPS and VMINPS take the data first: that operand wins if either is NaN.
const notLess, notLessOrEqual = 5, 6

// sweep runs body over the first n numbers of the named slices, a vector at a time.
// n is a multiple of the lanes.
func sweep(slices []string, body func(at []Mem)) {
	i, n := GP64(), parameter("n")
	var at []Mem
	for _, name := range slices {
		at = append(at, Mem{Base: Load(Param(name).Base(), GP64()), Index: i, Scale: 4})
	}
	XORQ(i, i)
	JMP(LabelRef("check"))
	Label("loop")
	body(at)
	ADDQ(Imm(lanes), i)
	Label("check")
	CMPQ(i, n)
	JL(LabelRef("loop"))
	finish()
}

func zero() reg.VecVirtual {
	v := YMM()
	VXORPS(v, v, v)
	return v
}

// keepIf returns x where a compares so with b, and zero elsewhere.
func keepIf(x Op, a reg.VecVirtual, comparison uint64, b Op) reg.VecVirtual {
	mask := YMM()
	VCMPPS(Imm(comparison), b, a, mask)
	return compute(VANDPS, x, mask)
}

func multiply() {
	function("multiplyAVX2", "n int, dst, x, y []float32", "is Multiply for n numbers.")
	sweep([]string{"dst", "x", "y"}, func(at []Mem) { VMOVUPS(product(at[1], load(at[2])), at[0]) })
}

func relu() {
	function("reluAVX2", "n int, x []float32", "is ReLU for n numbers.")
	floor := zero()
	sweep([]string{"x"}, func(at []Mem) { VMOVUPS(compute(VMAXPS, at[0], floor), at[0]) })
}

func reluBackward() {
	function("reluBackwardAVX2", "n int, gradient, y []float32", "is ReLUBackward for n numbers.")
	floor := zero()
	sweep([]string{"gradient", "y"}, func(at []Mem) { VMOVUPS(keepIf(at[0], load(at[1]), notLessOrEqual, floor), at[0]) })
}

func update() {
	function("updateAVX2", "n int, w, gradient, m, v []float32, scale, beta1, rest1, beta2, rest2, keep, gradientRate, momentumRate, correction, epsilon, tiny, tinySquare float32", "is Update.Apply for n weights.")
	scalar := func(name string) reg.VecVirtual {
		basic, err := Param(name).Resolve()
		if err != nil {
			panic(err)
		}
		return broadcast(basic.Addr)
	}
	flush := func(x reg.VecVirtual) reg.VecVirtual {
		size := compute(VMAXPS, x, compute(VSUBPS, x, zero()))
		return keepIf(x, size, notLess, scalar("tiny"))
	}
	sweep([]string{"w", "gradient", "m", "v"}, func(at []Mem) {
		g := flush(product(at[1], scalar("scale")))
		m := product(at[2], scalar("beta1"))
		VFMADD231PS(g, scalar("rest1"), m)
		m = flush(m)
		VMOVUPS(m, at[2])
		v := product(at[3], scalar("beta2"))
		VFMADD231PS(g, product(g, scalar("rest2")), v)
		v = keepIf(v, v, notLess, scalar("tinySquare"))
		VMOVUPS(v, at[3])

		spread := product(v, scalar("correction"))
		VSQRTPS(spread, spread)
		VADDPS(scalar("epsilon"), spread, spread)
		step := product(g, scalar("gradientRate"))
		VFMADD231PS(m, scalar("momentumRate"), step)
		VDIVPS(spread, step, step)
		VMOVUPS(compute(VSUBPS, step, product(at[0], scalar("keep"))), at[0])
	})
}
