package formula

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// The limits of a formula. Size and depth are counted with its constants
// written out and after every part that does not vary has become one number.
const (
	MaxLength = 10_000 // bytes of text
	MaxSize   = 1000   // operands
	MaxDepth  = 200    // operations within each other
	// MaxCalls counts the functions, such as exp and pow, that take a kernel
	// hundreds of instructions.
	MaxCalls = 200
)

var operators = map[string]binaryOp{
	"+": opAdd, "-": opSub, "*": opMul, "/": opDiv, "^": opPow, "**": opPow,
	"<": opLess, "<=": opLessEqual, ">": opGreater, ">=": opGreaterEqual, "==": opEqual, "!=": opNotEqual,
	"and": opAnd, "&&": opAnd, "or": opOr, "||": opOr,
}

// typeset replaces the signs that come with a formula copied from a paper.
var typeset = strings.NewReplacer("−", "-", "–", "-", "×", "*", "·", "*")

// remedies are for formulas that do not parse. The first that matches is given.
var remedies = []struct {
	fault  *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`::|[\d.]_X\b`), "leave out C++'s namespaces and suffixes, such as math:: and _X"},
	{regexp.MustCompile(`\d,\d`), "decimals take a point, not a comma"},
	{regexp.MustCompile(`[^<>=!]=[^=]`), "equality is =="},
	{regexp.MustCompile(`\b[\d.]+([eE][-+]?\d+)?\s*([^\PLeE]|[eE]\pL)`), "a number takes no unit, and a product needs its *"},
}

// Parse parses a formula that names no constant but pi.
func Parse(text string) (Formula, error) { return new(Scope).Parse(text) }

// MustParse is [Parse] for a formula written in a program. It panics on an error.
func MustParse(text string) Formula {
	f, err := Parse(text)
	if err != nil {
		panic(fmt.Errorf("formula %q: %w", text, err))
	}
	return f
}

// parse parses text, whose names lookUp resolves.
func parse(text string, lookUp func(name string) (Formula, error)) (Formula, error) {
	switch {
	case len(text) > MaxLength:
		return Formula{}, fmt.Errorf("the formula has %d bytes, and the limit is %d", len(text), MaxLength)
	case strings.TrimSpace(text) == "":
		return Formula{}, errors.New("the formula is empty")
	case strings.Contains(text, "//") || strings.Contains(text, "/*"):
		// The parser would drop what follows as a comment.
		return Formula{}, errors.New("// and /* are not operators; for a whole quotient write floor(a / b)")
	}
	text = typeset.Replace(text)
	tree, err := parser.Parse(text)
	if err != nil {
		return Formula{}, explain(text, err)
	}
	if err := checkNegations(text); err != nil {
		return Formula{}, err
	}
	t := translator{lookUp: lookUp, done: map[ast.Node]Formula{}}
	return t.formula(tree.Node)
}

func explain(text string, err error) error {
	cause := err.Error()
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		cause = fmt.Sprintf("%.100s at character %d", syntax.Message, syntax.From+1)
	}
	for _, r := range remedies {
		if r.fault.MatchString(text) {
			cause += "; " + r.remedy
			break
		}
	}
	return errors.New("the formula does not parse: " + cause)
}

// checkNegations refuses "not a > b" and "!a * b". Python, C and the parser each end the negation at another place.
func checkNegations(text string) error {
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		return err
	}
	negated := []bool{false} // for each open bracket, whether a negation is under way in it
	for _, token := range tokens {
		switch last := len(negated) - 1; {
		case token.Is(lexer.Bracket, "(", "[", "{"):
			negated = append(negated, false)
		case token.Is(lexer.Bracket):
			negated = negated[:max(last, 1)]
		case token.Is(lexer.Operator, "not", "!"):
			negated[last] = true
		case token.Is(lexer.Operator, "and", "&&", "or", "||", ",", "?", ":"):
			negated[last] = false
		case token.Is(lexer.Operator) && negated[last]:
			return fmt.Errorf("it is unclear whether the negation ends at character %d; write (not a) %s b, or not (a %[2]s b)", token.From+1, token.Value)
		}
	}
	return nil
}

// A translator turns a syntax tree into a Formula.
type translator struct {
	lookUp func(name string) (Formula, error)
	done   map[ast.Node]Formula // a < b < c uses b twice, and nesting that would double the work each time
}

func (t translator) formula(n ast.Node) (Formula, error) {
	if f, ok := t.done[n]; ok {
		return f, nil
	}
	f, err := t.translate(n)
	switch {
	case err != nil:
		return Formula{}, err
	case f.size > MaxSize:
		return Formula{}, fmt.Errorf("with its constants written out the formula has more than %d operands, which is the limit", MaxSize)
	case f.depth > MaxDepth:
		return Formula{}, fmt.Errorf("with its constants written out the formula nests more than %d operations, which is the limit", MaxDepth)
	case f.calls > MaxCalls:
		return Formula{}, fmt.Errorf("with its constants written out the formula calls functions such as exp and pow more than %d times, which is the limit", MaxCalls)
	}
	t.done[n] = f
	return f, nil
}

func (t translator) translate(n ast.Node) (Formula, error) {
	switch n := n.(type) {
	case *ast.IntegerNode:
		return Constant(float64(n.Value)), nil
	case *ast.FloatNode:
		return Constant(n.Value), nil
	case *ast.IdentifierNode:
		return t.lookUp(n.Value)
	case *ast.UnaryNode:
		a, err := t.formula(n.Node)
		switch {
		case err != nil || n.Operator == "+":
			return a, err
		case n.Operator == "-":
			return apply(opNeg, a), nil
		}
		return apply(opNot, a), nil
	case *ast.BinaryNode:
		op, ok := operators[n.Operator]
		if !ok {
			return Formula{}, fmt.Errorf("a formula has no operator %s", n.Operator)
		}
		args, err := t.all(n.Left, n.Right)
		if err != nil {
			return Formula{}, err
		}
		return combine(op, args[0], args[1]), nil
	case *ast.ConditionalNode:
		return t.call("where", []ast.Node{n.Cond, n.Exp1, n.Exp2})
	case *ast.BuiltinNode:
		return t.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return t.call(name.Value, n.Arguments)
		}
	}
	return Formula{}, fmt.Errorf("what stands at character %d is not a number, a name, an operator or a function", n.Location().From+1)
}

func (t translator) call(name string, arguments []ast.Node) (Formula, error) {
	args, err := t.all(arguments...)
	if err != nil {
		return Formula{}, err
	}
	return call(name, args)
}

func (t translator) all(nodes ...ast.Node) ([]Formula, error) {
	formulas := make([]Formula, len(nodes))
	for i, n := range nodes {
		var err error
		if formulas[i], err = t.formula(n); err != nil {
			return nil, err
		}
	}
	return formulas, nil
}
