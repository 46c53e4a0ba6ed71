// Usage: varlink-client ADDRESS [METHOD PARAMETERS]
// Makes a call with the Varlink project's own library, or lists the methods that its parser finds.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/varlink/go/varlink"
	"github.com/varlink/go/varlink/idl"
)

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func listMethods(ctx context.Context, connection *varlink.Connection) {
	var names []string
	check(connection.GetInfo(ctx, nil, nil, nil, nil, &names))
	for _, name := range names {
		text, err := connection.GetInterfaceDescription(ctx, name)
		check(err)
		description, err := idl.New(text)
		check(err)
		for _, method := range description.Methods {
			fmt.Println(description.Name + "." + method.Name)
		}
	}
}

func main() {
	ctx := context.Background()
	connection, err := varlink.NewConnection(ctx, os.Args[1])
	check(err)
	if len(os.Args) == 2 {
		listMethods(ctx, connection)
		return
	}
	var reply json.RawMessage
	check(connection.Call(ctx, os.Args[2], json.RawMessage(os.Args[3]), &reply))
	fmt.Println(string(reply))
}
