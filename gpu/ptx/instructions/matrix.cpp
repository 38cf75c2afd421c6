#include "gpu/ptx/execute/collective.h"
#include "gpu/ptx/execute/undefined.h"
#include "gpu/ptx/instructions/float_formats.h"
#include "gpu/ptx/instructions/lanewise.h"
#include "gpu/ptx/instructions/matrix_details.h"
#include "gpu/ptx/instructions/memory_modifiers.h"
#include "gpu/ptx/instructions/table.h"

#include <algorithm>
#include <cmath>
#include <cstring>

// The tensor cores compute D = A B + C, with each matrix spread over the registers of a warp. All of these instructions
// make the warp's lanes wait for each other, so those that touch memory also order it, as `__syncwarp` does.
namespace stridescope::gpu::ptx {
namespace matrices {
namespace {

constexpr int mostElements = 16 * 64;
using Matrix = std::array<double, mostElements>; ///< Line by line.

void readMatrix(const Warp& warp, const Fragment& fragment, const Operand* rows, Matrix& matrix) {
    const int width = bitsOf(fragment.type);
    for (int element = 0; element < fragment.elements; ++element) {
        const auto [line, along] = fragment.place(0, element);
        for (int lane = 0; lane < laneCount; ++lane) {
            const uint64_t bits =
                warp.bits(rows[element / fragment.perRegister], lane) >> element % fragment.perRegister * width;
            double& value = matrix[(line + lane / 4) * fragment.length + along + lane % 4 * fragment.run];
            if (isFloat(fragment.type))
                value = floatValue(fragment.type, bits);
            else
                value = static_cast<double>(static_cast<int64_t>(extended(bits, width, isSigned(fragment.type))));
        }
    }
}

uint64_t resultBits(const Product& product, double sum) {
    if (isFloat(product.d.type))
        return floatBits(product.d.type, sum);
    return static_cast<uint32_t>(
        static_cast<int64_t>(product.saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX) : sum));
}

/// Products are exact, and sums are kept as doubles. PTX leaves their order and precision open.
void runProduct(Warp& warp, const Instruction& instruction) {
    if (!convergeWarp(warp, instruction))
        return;
    const auto& product = instruction.get<Product>();
    Matrix a;
    Matrix b;
    Matrix c;
    const Operand* sources = instruction.sources().data();
    readMatrix(warp, product.a, sources, a);
    readMatrix(warp, product.b, sources + product.a.registers, b);
    readMatrix(warp, product.c, sources + product.a.registers + product.b.registers, c);

    const int depth = product.a.length;
    const int columns = product.c.length;
    for (int row = 0; row < product.c.lines; ++row) {
        double* sums = &c[row * columns];
        for (int i = 0; i < depth; ++i) {
            const double factor = a[row * depth + i];
            if (product.a.type == Type::F64) {
                for (int column = 0; column < columns; ++column)
                    sums[column] = std::fma(factor, b[column * depth + i], sums[column]);
            } else {
                for (int column = 0; column < columns; ++column)
                    sums[column] += factor * b[column * depth + i];
            }
        }
    }

    const Fragment& d = product.d;
    for (int number = 0; number < d.registers; ++number) {
        const auto [line, along] = d.place(0, number * d.perRegister);
        for (int lane = 0; lane < laneCount; ++lane) {
            const double* sums = &c[(line + lane / 4) * columns + along + lane % 4 * d.run];
            const uint64_t upper = d.perRegister == 2 ? resultBits(product, sums[1]) << 16 : 0;
            warp.setBits(instruction.operands[number], lane, upper | resultBits(product, sums[0]));
        }
    }
}

void syncWholeWarp(Warp& warp) {
    if (warp.active() != 0)
        warp.grid().checker.syncWarp(warp.checked(warp.active()));
}

void clearUndefinedResults(Warp& warp, const Instruction& instruction) {
    for (const Operand& result : instruction.destinations())
        setUndefined(warp, warp.frame(), result, allLanes, {});
}

using Tile = std::array<std::array<uint16_t, 8>, 8>;

void writeTile(Warp& warp, const Operand& destination, const Tile& tile, bool transposes) {
    uint32_t* row = warp.row<uint32_t>(destination);
    for (int lane = 0; lane < laneCount; ++lane) {
        const int line = lane / 4;
        const int along = lane % 4 * 2;
        const uint32_t upper = transposes ? tile[along + 1][line] : tile[line][along + 1];
        row[lane] = upper << 16 | (transposes ? tile[along][line] : tile[line][along]);
    }
}

void runTileLoad(Warp& warp, const Instruction& instruction) {
    if (!convergeWarp(warp, instruction))
        return;
    const auto& load = instruction.get<TileLoad>();
    const uint32_t lanes = allLanes >> (laneCount - 8 * instruction.destinationCount);
    std::array<Tile, 4> tiles{};
    Addresses addresses;
    computeAddresses(warp, instruction, instruction.source(0), load.offset, addresses);
    syncWholeWarp(warp);
    for (LaneAccess access(warp, instruction, load.mode, addresses, lanes & warp.active()); access.next();)
        forEachLane(access.lanes(), [&](int lane) { std::memcpy(&tiles[lane / 8][lane % 8], access.at(lane), 16); });
    syncWholeWarp(warp);
    for (size_t i = 0; i < instruction.destinationCount; ++i)
        writeTile(warp, instruction.operands[i], tiles[i], load.transposes);
    clearUndefinedResults(warp, instruction);
}

void runTileTranspose(Warp& warp, const Instruction& instruction) {
    if (!convergeWarp(warp, instruction))
        return;
    Tile tile;
    std::memcpy(&tile, warp.row<uint32_t>(instruction.source(0)), sizeof(tile));
    writeTile(warp, instruction.operands[0], tile, true);
}

void runFragmentTransfer(Warp& warp, const Instruction& instruction) {
    if (!convergeWarp(warp, instruction))
        return;
    const auto& transfer = instruction.get<FragmentTransfer>();
    const Fragment& fragment = transfer.fragment;
    const bool isLoad = instruction.destinationCount > 0;
    const Operand* rows = isLoad ? instruction.operands.data() : &instruction.source(2);
    const int width = bitsOf(fragment.type);
    const int bytes = transfer.mode.bytes;
    Addresses bases;
    computeAddresses(warp, instruction, instruction.source(0), transfer.offset, bases);
    Row strides;
    std::memcpy(&strides, warp.row<Row>(instruction.source(1)), sizeof(Row));
    for (int number = 0; number < fragment.registers && warp.hasUndefined && !isLoad; ++number)
        judgeUse(warp, instruction, undefinedIn(warp.frame(), rows[number], warp.active()), "stores");

    syncWholeWarp(warp);
    for (int element = 0; element < fragment.registers * fragment.perRegister; element += 8 * bytes / width) {
        const Operand& row = rows[element / fragment.perRegister];
        std::byte* pieces = warp.row<std::byte>(row) + element % fragment.perRegister * width / 8;
        const auto [line, along] = fragment.place(0, element);
        Addresses addresses;
        std::array<std::byte, laneCount * 8> values;
        for (int lane = 0; lane < laneCount; ++lane) {
            const int64_t stride = static_cast<int32_t>(strides.words[lane]);
            const int64_t ownLine = line + lane / 4;
            const int64_t ownPlace = along + lane % 4 * fragment.run;
            const int64_t index =
                transfer.areLinesContiguous ? ownLine * stride + ownPlace : ownPlace * stride + ownLine;
            addresses[lane] = bases[lane] + index * width / 8;
            if (!isLoad)
                std::memcpy(&values[lane * bytes], pieces + lane * row.laneBytes, bytes);
        }
        for (LaneAccess access(warp, instruction, transfer.mode, addresses, warp.active(),
                               isLoad ? nullptr : values.data());
             access.next();) {
            forEachLane(access.lanes(), [&](int lane) {
                std::byte* piece = pieces + lane * row.laneBytes;
                std::memcpy(isLoad ? piece : access.at(lane), isLoad ? access.at(lane) : piece, bytes);
            });
        }
    }
    syncWholeWarp(warp);
    warp.grid().changes += isLoad ? 0 : 1;
    clearUndefinedResults(warp, instruction);
}

constexpr TypeSet factorTypes{Type::F16, Type::BF16, Type::TF32, Type::F64, Type::S8, Type::U8, Type::S4, Type::U4};
constexpr TypeSet sumTypes{Type::F16, Type::F32, Type::F64, Type::S32};

Shape takeShape(Decoder& decoder) {
    constexpr std::array<Shape, 12> shapes{{{8, 8, 4},
                                            {8, 8, 16},
                                            {8, 8, 32},
                                            {16, 8, 4},
                                            {16, 8, 8},
                                            {16, 8, 16},
                                            {16, 8, 32},
                                            {16, 8, 64},
                                            {16, 16, 8},
                                            {16, 16, 16},
                                            {32, 8, 16},
                                            {8, 32, 16}}};
    decoder.require("sync");
    decoder.take("aligned");
    return shapes[decoder.requireOneOf({"m8n8k4", "m8n8k16", "m8n8k32", "m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32",
                                        "m16n8k64", "m16n16k8", "m16n16k16", "m32n8k16", "m8n32k16"})];
}

/// Refuses a shape whose lines are too short for this type, such as `m8n8k4` of halves, which is spread in another way.
Fragment fragmentOf(Decoder& decoder, Role role, Shape shape, Type type, bool isWmma) {
    const Fragment fragment(role, shape, type, isWmma);
    if (fragment.length % (4 * fragment.run) != 0 || fragment.registers > 8)
        decoder.refuse();
    return fragment;
}

void appendRegisters(Decoder& decoder, size_t operand, const Fragment& fragment, bool isDestination,
                     std::vector<Operand>& rows) {
    for (const Term& term : decoder.items(decoder.term(operand), fragment.registers))
        rows.push_back(isDestination ? decoder.destination(term, fragment.registerType())
                                     : decoder.source(term, fragment.registerType()));
}

void emitProduct(Decoder& decoder, bool isWmma) {
    if (decoder.has("sp") || decoder.has("sp::ordered_metadata"))
        decoder.refuse();
    const Shape shape = takeShape(decoder);
    // A wmma fragment is the same whatever the layout that it was loaded from. mma knows only one.
    const size_t firstLayout = decoder.requireOneOf({"row", "col"});
    const size_t secondLayout = decoder.requireOneOf({"row", "col"});
    if (!isWmma && (firstLayout != 0 || secondLayout != 1))
        decoder.refuse();

    const Type d = decoder.takeType(sumTypes);
    std::vector<Type> types{decoder.takeType(factorTypes | sumTypes)};
    if (isWmma && !decoder.peekType())
        types.insert(types.begin(), 2, Type::F16);
    else
        types.insert(types.end(), {decoder.takeType(factorTypes), decoder.takeType(sumTypes)});
    const bool isInteger = d == Type::S32;
    if (!factorTypes.has(types[0]) || !sumTypes.has(types[2]) ||
        std::any_of(types.begin(), types.end(), [&](Type type) { return isFloat(type) == isInteger; }))
        decoder.refuse();
    if (d == Type::F64)
        decoder.take("rn");

    const Product product{
        fragmentOf(decoder, Role::C, shape, d, isWmma), fragmentOf(decoder, Role::A, shape, types[0], isWmma),
        fragmentOf(decoder, Role::B, shape, types[1], isWmma), fragmentOf(decoder, Role::C, shape, types[2], isWmma),
        isInteger && decoder.take("satfinite")};
    std::vector<Operand> destinations;
    std::vector<Operand> sources;
    appendRegisters(decoder, 0, product.d, true, destinations);
    appendRegisters(decoder, 1, product.a, false, sources);
    appendRegisters(decoder, 2, product.b, false, sources);
    appendRegisters(decoder, 3, product.c, false, sources);
    decoder.emit(runProduct, destinations, sources).with(product).moving(Movement::MultipliesMatrices);
}

void emitFragmentTransfer(Decoder& decoder, bool isLoad) {
    const auto role =
        static_cast<Role>(isLoad ? decoder.requireOneOf({"a", "b", "c"}) : decoder.requireOneOf({"d"}) + 2);
    const Shape shape = takeShape(decoder);
    const bool areLinesContiguous = (decoder.requireOneOf({"row", "col"}) == 0) == (role != Role::B);
    const Fragment fragment =
        fragmentOf(decoder, role, shape, decoder.takeType(role == Role::C ? sumTypes : factorTypes), true);
    const int bytes = bitsOf(fragment.type) * (areLinesContiguous ? fragment.perRegister : 1) / 8;
    if (bytes == 0)
        decoder.refuse();

    const Address address = decoder.address(isLoad ? 1 : 0, decoder.takeSpace());
    const Operand stride = decoder.operandCount() > 2
                               ? decoder.source(2, Type::S32)
                               : decoder.constant(areLinesContiguous ? fragment.length : fragment.lines, Type::S32);
    std::vector<Operand> destinations;
    std::vector<Operand> sources{address.base, stride};
    appendRegisters(decoder, isLoad ? 0 : 1, fragment, isLoad, isLoad ? destinations : sources);
    const AccessMode mode{.space = address.space,
                          .operation = isLoad ? checker::Operation::Read : checker::Operation::Write,
                          .bytes = bytes};
    decoder.emitAccess(runFragmentTransfer, destinations, sources)
        .with(FragmentTransfer{fragment, mode, address.offset, areLinesContiguous})
        .moving(Movement::TransfersFragment);
}

void decodeProduct(Decoder& decoder) {
    emitProduct(decoder, false);
}

void decodeWarpMatrix(Decoder& decoder) {
    const size_t action = decoder.requireOneOf({"load", "store", "mma"});
    if (action == 2)
        emitProduct(decoder, true);
    else
        emitFragmentTransfer(decoder, action == 0);
}

void requireTile(Decoder& decoder) {
    for (const std::string_view modifier : {"sync", "aligned", "m8n8", "b16"})
        decoder.require(modifier);
}

void decodeTileLoad(Decoder& decoder) {
    requireTile(decoder);
    const size_t count = size_t{1} << decoder.requireOneOf({"x1", "x2", "x4"});
    const Address address = decoder.address(1, decoder.takeSpace());
    std::vector<Operand> destinations;
    for (const Term& term : decoder.items(decoder.term(0), count))
        destinations.push_back(decoder.destination(term, Type::B32));
    const TileLoad load{{.space = address.space, .bytes = 16}, address.offset, decoder.take("trans")};
    decoder.emitAccess(runTileLoad, destinations, {address.base}).with(load).moving(Movement::LoadsTiles);
}

void decodeTileTranspose(Decoder& decoder) {
    requireTile(decoder);
    decoder.require("trans");
    decoder.emitOperation(runTileTranspose, Type::B32, {Type::B32}).moving(Movement::TransposesTile);
}

constexpr Opcode opcodes[] = {
    {"mma", decodeProduct},
    {"wmma", decodeWarpMatrix},
    {"ldmatrix", decodeTileLoad},
    {"movmatrix", decodeTileTranspose},
};

} // namespace
} // namespace matrices

std::span<const Opcode> matrixOpcodes() {
    return matrices::opcodes;
}

} // namespace stridescope::gpu::ptx
