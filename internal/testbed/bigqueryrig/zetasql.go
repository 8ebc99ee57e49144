package bigqueryrig

import (
	"context"
	"fmt"
	"math"
	"net"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/contractd/contractd/internal/testbed"
)

// zetaSQL is a connection to ZetaSQL's local service.
type zetaSQL struct {
	conn     *grpc.ClientConn
	service  protoreflect.ServiceDescriptor
	language object
}

func startZetaSQL(t testing.TB, program string) *zetaSQL {
	t.Helper()
	service, err := loadService(program)
	testbed.Must(t, err)
	address := testbed.FreeAddress(t)
	host, port, err := net.SplitHostPort(address)
	testbed.Must(t, err)

	// The shell ends the server when its input closes, which also happens if the test binary dies.
	const script = `"$@" & read -r _; kill -9 $!; wait`
	server := exec.CommandContext(context.Background(), "sh", "-c", script, "sh", program, host, port)
	stdin, err := server.StdinPipe()
	testbed.Must(t, err)
	testbed.Must(t, server.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = server.Wait()
	})

	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second},
			MinConnectTimeout: time.Minute,
		}))
	testbed.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	z := &zetaSQL{conn: conn, service: service, language: languageOptions()}
	testbed.Eventually(t, program+" to listen", func() bool {
		_, err := z.call("GetLanguageOptions", object{})
		return err == nil
	})
	return z
}

var errorPosition = regexp.MustCompile(`\[at (\d+:\d+)\]`)

// call makes one request. ZetaSQL's complaints about the SQL come back as an invalid query.
func (z *zetaSQL) call(name string, request object) (node, error) {
	method := z.service.Methods().ByName(protoreflect.Name(name))
	in := dynamicpb.NewMessage(method.Input())
	out := dynamicpb.NewMessage(method.Output())
	request.fill(in)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	err := z.conn.Invoke(ctx, fmt.Sprintf("/%s/%s", z.service.FullName(), name), in, out)
	switch status.Code(err) {
	case codes.OK:
		return node{out}, nil
	case codes.InvalidArgument, codes.OutOfRange, codes.NotFound:
		return node{}, invalidQuery("%s", errorPosition.ReplaceAllString(status.Convert(err).Message(), "at [$1]"))
	}
	return node{}, fmt.Errorf("ZetaSQL's %s: %w", name, err)
}

// parse takes one statement, so a script is a syntax error.
func (z *zetaSQL) parse(sql string) (node, error) {
	reply, err := z.call("Parse", object{"sql_statement": sql, "options": z.language})
	return reply.child("parsed_statement"), err
}

func (z *zetaSQL) analyze(sql string, catalog int64) (node, error) {
	options := z.analyzerOptions()
	options["ddl_pseudo_columns"] = []any{
		object{"name": partitionTime, "type": object{"type_kind": "TYPE_TIMESTAMP"}},
		object{"name": partitionDate, "type": object{"type_kind": "TYPE_DATE"}},
	}
	reply, err := z.call("Analyze", object{"sql_statement": sql, "options": options, "registered_catalog_id": catalog})
	return reply.child("resolved_statement"), err
}

// rows evaluates a query.
func (z *zetaSQL) rows(sql string, catalog int64) ([][]node, error) {
	reply, err := z.evaluate("EvaluateQuery", sql, catalog)
	return cellsOf(reply.child("content").child("table_data").list("row")), err
}

// insertedRows evaluates an INSERT, which changes nothing on the server.
func (z *zetaSQL) insertedRows(sql string, catalog int64) ([][]node, error) {
	reply, err := z.evaluate("EvaluateModify", sql, catalog)
	return cellsOf(reply.list("content")), err
}

func (z *zetaSQL) evaluate(method, sql string, catalog int64) (node, error) {
	return z.call(method, object{"sql": sql, "options": z.analyzerOptions(), "registered_catalog_id": catalog})
}

func (z *zetaSQL) analyzerOptions() object {
	return object{
		"language_options":   z.language,
		"default_timezone":   "UTC",
		"error_message_mode": "ERROR_MESSAGE_ONE_LINE",
	}
}

func cellsOf(rows []node) [][]node {
	cells := make([][]node, len(rows))
	for i, row := range rows {
		cells[i] = row.list("cell")
	}
	return cells
}
