"""grammar/onnx.proto against the descriptors of the onnx package."""

import onnx
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FieldDescriptor

import harness

# The differences that grammar/onnx.proto explains. None of them shows in a file.
SAME_ON_THE_WIRE = {
    FieldDescriptor.TYPE_STRING: FieldDescriptor.TYPE_BYTES,
    FieldDescriptor.TYPE_ENUM: FieldDescriptor.TYPE_INT32,
}


@pytest.fixture(scope="module")
def our_model(tmp_path_factory):
    compiled = tmp_path_factory.mktemp("proto") / "onnx.descriptors"
    harness.run("protoc-c", f"-I{harness.ROOT / 'grammar'}", f"-o{compiled}", "onnx.proto")
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool.FindMessageTypeByName("rc.Model")


def fields_of(message):
    return {
        field.number: (
            field.name,
            SAME_ON_THE_WIRE.get(field.type, field.type),
            field.is_repeated,
            field.is_packed,
            field.containing_oneof is not None,
        )
        for field in message.fields
    }


def test_every_message_of_a_model_has_the_same_fields(our_model):
    pending, compared = [(our_model, onnx.ModelProto.DESCRIPTOR)], {}
    while pending:
        ours, theirs = pending.pop()
        if (ours.name, theirs.full_name) in compared:
            continue
        compared[ours.name, theirs.full_name] = ours
        assert fields_of(ours) == fields_of(theirs), theirs.full_name
        pending += [
            (ours.fields_by_number[field.number].message_type, field.message_type)
            for field in theirs.fields
            if field.message_type
        ]
    assert set(compared.values()) == set(our_model.file.message_types_by_name.values())
