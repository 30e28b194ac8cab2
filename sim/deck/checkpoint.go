package deck

// Checkpoint says when a run writes checkpoints.
type Checkpoint struct {
	// Period is in steps, and 0 is never.
	Period int
	// Keep is how many of the newest stay on the disk.
	Keep int
	// WallTime is the number of seconds after which the run writes one and stops; 0 is no limit.
	WallTime float64
}

func (r reader) checkpoint(table value) Checkpoint {
	c := Checkpoint{
		Period:   optional(table.get("period"), 0, value.count),
		Keep:     optional(table.get("keep"), 2, value.positive),
		WallTime: optional(table.get("wall_time"), 0, r.number),
	}
	if !(c.WallTime >= 0) {
		table.get("wall_time").want("a time in s, 0 or more")
	}
	return c
}
