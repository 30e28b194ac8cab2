// Package hostile has only tests. They give machine code the worst arguments
// and loops that a kernel can have, and hold that the host comes to no harm.
package hostile
