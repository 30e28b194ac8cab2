//go:build large

package compile_test

func init() { excesses["comparisons"], excesses["exits"] = "too large", "too large" }
