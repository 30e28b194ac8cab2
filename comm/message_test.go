package comm

import (
	"context"
	"fmt"
	"slices"
	"testing"
)

func TestCollectivesOnEverySmallSize(t *testing.T) {
	for n := 1; n < 10; n++ {
		err := Run(t.Context(), n, func(_ context.Context, c *Comm) error {
			v := []int{c.Rank() + 1}
			if err := AllReduce(c, Sum, v); err != nil || v[0] != n*(n+1)/2 {
				return fmt.Errorf("sum %v %v", v, err)
			}
			all, err := AllGather(c, make([]int, c.Rank()))
			if err != nil || len(all[n-1]) != n-1 {
				return fmt.Errorf("gather %v %v", all, err)
			}
			parts := make([][]int, n)
			parts[(c.Rank()+5)%n] = slices.Repeat([]int{c.Rank()}, 5000)
			got, err := AllToAll(c, parts)
			if from := (c.Rank() + 5*n - 5) % n; err != nil || got[from][4999] != from {
				return fmt.Errorf("alltoall %v", err)
			}
			return nil
		})
		if err != nil {
			t.Fatal(n, err)
		}
	}
}
