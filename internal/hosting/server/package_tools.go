package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/job"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/runtime"
)

// toolInput is a body that is passed to a tool as it is. The engine checks it against the tool's schema.
type toolInput string

func (toolInput) maxBytes() int64 { return kind.MaxTextBytes }

func (in *toolInput) UnmarshalJSON(data []byte) error {
	*in = toolInput(data)
	return nil
}

type toolOutput struct {
	Result any               `json:"result" jsonschema:"What the tool returned"`
	Logs   []runtime.Message `json:"logs"`
}

func listTools(ctx context.Context, r *request, _ noInput) (job.ToolList, error) {
	plugins, err := r.Plugins(ctx)
	return job.ToolsAmong(plugins), err
}

func callTool(ctx context.Context, r *request, in toolInput) (toolOutput, error) {
	out := toolOutput{Logs: []runtime.Message{}}
	for _, warning := range r.warnings {
		out.Logs = append(out.Logs, runtime.Message{Level: "warn", Text: warning})
	}
	result, err := r.call(ctx, runtime.Request{
		Kind:   abi.KindTool,
		Plugin: r.PathValue("name"),
		Input:  abi.Input{JSON: string(in)},
		Log:    func(message runtime.Message) { out.Logs = append(out.Logs, message) },
	})
	out.Result = jsontext.Value(result.Text)
	return out, err
}

// toolsOf lists a client's tools, within its quota.
func (s *Server) toolsOf(ctx context.Context, client *account.Client, requestID string) (list job.ToolList, err error) {
	err = s.admit(ctx, client, cmp.Or(requestID, rand.Text()), func(ctx context.Context, a *account.Admission) (err error) {
		list, err = listTools(ctx, &request{Admission: a}, noInput{})
		return err
	})
	return list, err
}

// dispatcher is the one tool that the SDK knows in place of all packages' tools, which differ between callers.
const dispatcher = "package"

type toolNameKey struct{}

// addPackageTools makes an MCP server list and call the tools of whoever is asking.
func (s *Server) addPackageTools(tools *mcp.Server) {
	s.addDispatcher(tools)
	tools.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			switch params := request.GetParams().(type) {
			case *mcp.CallToolParamsRaw:
				// The name of a package's tool has an underscore, and that of a built-in one has none.
				if params != nil && strings.Contains(params.Name, "_") {
					ctx = context.WithValue(ctx, toolNameKey{}, params.Name)
					params.Name = dispatcher
				}
			case *mcp.SubscriptionsListenParams:
				var release func()
				ctx, release = ctx.Value(toolCallerKey{}).(toolCaller).whileListening(ctx)
				defer release()
			}
			result, err := next(ctx, method, request)
			if listed, isList := result.(*mcp.ListToolsResult); isList && err == nil {
				return listed, s.completeList(ctx, listed)
			}
			return result, err
		}
	})
}

func (s *Server) addDispatcher(tools *mcp.Server) {
	tools.AddTool(&mcp.Tool{Name: dispatcher, InputSchema: object{"type": "object"}}, s.callPackageTool)
}

// completeList puts the caller's tools in the dispatcher's place.
func (s *Server) completeList(ctx context.Context, listed *mcp.ListToolsResult) error {
	caller := ctx.Value(toolCallerKey{}).(toolCaller)
	own, err := s.toolsOf(ctx, caller.client, caller.requestID)
	if err != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: describe(err, caller.client.Account.Name != "").Error}
	}
	if caller.onList != nil {
		caller.onList(own)
	}
	listed.CacheScope = "private"
	listed.Tools = slices.DeleteFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == dispatcher })
	for _, tool := range own.Tools {
		listed.Tools = append(listed.Tools, asMCPTool(tool))
	}
	return nil
}

func asMCPTool(tool job.Tool) *mcp.Tool {
	described := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}
	// The engine has checked both texts. Clients refuse the whole list if one output schema is not of an object.
	var output struct {
		Type any `json:"type"`
	}
	if json.Unmarshal(tool.OutputSchema, &output) == nil && output.Type == "object" {
		described.OutputSchema = tool.OutputSchema
	}
	if tool.Annotations != nil {
		_ = json.Unmarshal(tool.Annotations, &described.Annotations)
	}
	return described
}

func (s *Server) callPackageTool(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	name, _ := ctx.Value(toolNameKey{}).(string)
	name = cmp.Or(name, dispatcher)
	var isUnknown bool
	var line string
	result, err := s.runTool(ctx, name, func(ctx context.Context, r *request) (string, error) {
		in := abi.Input{JSON: string(call.Params.Arguments)}
		returned, err := r.call(ctx, runtime.Request{Kind: abi.KindTool, Plugin: name, Input: in})
		isUnknown = err != nil && returned.Plugin.Name == "" && abi.AsError(err).Code == abi.CodeNotFound
		line = returned.Text
		return line, err
	})
	switch {
	case isUnknown:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %.200q", name)}
	case err == nil && !result.IsError && !strings.HasPrefix(line, "{"):
		// Structured content must be an object.
		result.StructuredContent = object{"result": jsontext.Value(line)}
	}
	return result, err
}
