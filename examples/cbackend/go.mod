module github.com/guanaco-hpc/guanaco/examples/cbackend

go 1.26.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/guanaco-hpc/guanaco v0.0.0
)

require (
	golang.org/x/arch v0.34.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/guanaco-hpc/guanaco => ../..
