//go:build !linux

package transport

import "time"

func yield() {}

func nap() { time.Sleep(50 * time.Microsecond) }
