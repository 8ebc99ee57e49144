package bigqueryrig

import (
	"bytes"
	"fmt"
	"os"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// loadService reads the server's gRPC interface out of the program itself. Generated C++ embeds
// the descriptor of each .proto file, so the rig needs no compiler and always matches its server.
func loadService(program string) (protoreflect.ServiceDescriptor, error) {
	image, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	file, err := loadFile(image, "zetasql/local_service/local_service.proto", new(protoregistry.Files))
	if err != nil {
		return nil, fmt.Errorf("reading descriptors from %s: %w", program, err)
	}
	return file.Services().Get(0), nil
}

func loadFile(image []byte, path string, files *protoregistry.Files) (protoreflect.FileDescriptor, error) {
	if file, err := files.FindFileByPath(path); err == nil {
		return file, nil
	}
	// A descriptor opens with its name (field 1) and then its package (field 2).
	opening := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), path)
	start := bytes.Index(image, protowire.AppendTag(opening, 2, protowire.BytesType))
	if start < 0 {
		return nil, fmt.Errorf("no descriptor of %s", path)
	}
	// It is stored as a C string, whose closing zero byte is not a valid tag.
	end := start
	for image[end] != 0 {
		_, _, length := protowire.ConsumeField(image[end:])
		if length < 0 {
			return nil, fmt.Errorf("%s: %w", path, protowire.ParseError(length))
		}
		end += length
	}
	var described descriptorpb.FileDescriptorProto
	if err := proto.Unmarshal(image[start:end], &described); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, dependency := range described.GetDependency() {
		if _, err := loadFile(image, dependency, files); err != nil {
			return nil, err
		}
	}
	file, err := protodesc.NewFile(&described, files)
	if err != nil {
		return nil, err
	}
	return file, files.RegisterFile(file)
}
