package comm_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/guanaco-hpc/guanaco/acc"
	"github.com/guanaco-hpc/guanaco/comm"
	"github.com/guanaco-hpc/guanaco/queue"
)

func ExampleRun() {
	err := comm.Run(context.Background(), 4, func(_ context.Context, c *comm.Comm) error {
		total := []int{c.Rank()}
		if err := comm.AllReduce(c, comm.Sum, total); err != nil {
			return err
		}
		if c.Rank() == 0 {
			fmt.Println(total)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [6]
}

// Each rank passes a device buffer on round a ring.
func ExamplePort() {
	err := comm.Run(context.Background(), 3, func(ctx context.Context, c *comm.Comm) error {
		dev, err := acc.Default()
		if err != nil {
			return err
		}
		x, err := acc.Alloc[int32](dev, 2)
		if err != nil {
			return err
		}
		q, result := queue.NonBlocking(dev), make([]int32, 2)
		port := comm.NewPort(c, q)
		_ = q.Enqueue(queue.Fill(x, int32(c.Rank()))) // Wait reports any error.
		_ = q.Enqueue(comm.SendTask(port, (c.Rank()+1)%3, 0, x))
		_ = q.Enqueue(comm.ReceiveTask(port, (c.Rank()+2)%3, 0, x))
		_ = q.Enqueue(queue.Download(result, x))
		err = errors.Join(q.Wait(ctx), port.Close(), q.Close(), x.Free())
		if err == nil && c.Rank() == 0 {
			fmt.Println(result)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [2 2]
}
