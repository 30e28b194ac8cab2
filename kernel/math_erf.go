package kernel

// Erf returns the error function of x, within 2 ULP.
func Erf[T Float](x T) T {
	if a := Abs(x); a >= 1 {
		return Copysign(1-Exp(logErfc(min(a, byPrecision[T](4, 6))-1)), x)
	}
	return x + x*erfTail(x*x)
}

// Erfc returns 1 - Erf(x), within 5 ULP even where that is tiny.
func Erfc[T Float](x T) T {
	a := wide[T]{hi: min(Abs(x), 28)}
	square := a.times(a)
	tail := wideExp(square.negated(), scaledErfc(a.hi))
	if x < 0 {
		return 2 - tail
	}
	return tail
}

// scaledErfc returns Erfc(a) × e^(a²), for a from 0 to 28.
func scaledErfc[T Float](a T) T {
	return (1 + a/(a+4)*erfcTail((a-4)/(a+4))) / (1 + 2*a)
}

// Erfinv returns the y for which Erf(y) is x, within 4 ULP.
func Erfinv[T Float](x T) T { return Copysign(invertErf(Abs(x), 1-Abs(x)), x) }

// Erfcinv returns the y for which Erfc(y) is x, within 4 ULP. Unlike its namesake
// in package math, it keeps that precision where x is tiny.
func Erfcinv[T Float](x T) T { return Copysign(invertErf(Abs(1-x), min(x, 2-x)), 1-x) }

// invertErf returns the y for which Erf(y) is p and Erfc(y) is q.
func invertErf[T Float](p, q T) T {
	const edge = 0.0019304541362277093 // e^-6.25
	// Both cases share one logarithm, since a driver's vector code may compute both.
	rest := q * (1 + p)
	far := rest < edge
	if far {
		rest = q
	}
	w := -Log(rest)
	if !far {
		return p * erfinvRatio(w-3.125)
	}
	if q == 0 {
		return infinity[T]()
	}
	root := Sqrt(w)
	return root + root*erfcinvTail(Log(w)-4)
}
