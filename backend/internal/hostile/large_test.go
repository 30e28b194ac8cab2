//go:build unix && large

package hostile

func init() { thorough = true }
