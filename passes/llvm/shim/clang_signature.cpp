// Describes a kernel's parameters as JSON. IR types can't: they mix padding with fields, and lose
// bit-fields, images and the source's spelling.
#include "clang_signature.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/Support/JSON.h"

using namespace clang;
using llvm::json::Array;
using llvm::json::Object;

// `Pointers` is how many more may be followed.
static Object describe(const ASTContext &AST, QualType Type, int Pointers = 2);

static void addFields(const ASTContext &AST, const RecordDecl &Record, uint64_t Start, int Pointers, Array &Fields) {
  const ASTRecordLayout &Layout = AST.getASTRecordLayout(&Record);
  if (auto *Class = dyn_cast<CXXRecordDecl>(&Record))
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (auto *Parent = Base.getType()->getAsCXXRecordDecl(); !Base.isVirtual())
        addFields(AST, *Parent, Start + AST.toBits(Layout.getBaseClassOffset(Parent)), Pointers, Fields);
  for (const FieldDecl *Field : Record.fields()) {
    if (Field->isUnnamedBitField())
      continue;
    Object Type = describe(AST, Field->getType(), Pointers);
    if (Field->isBitField()) {
      Type["kind"] = "int";
      Type["bits"] = Field->getBitWidthValue();
    }
    Fields.push_back(Object{{"name", Field->getNameAsString()},
                            {"bit_offset", Start + Layout.getFieldOffset(Field->getFieldIndex())},
                            {"type", std::move(Type)}});
    if (Record.isUnion())
      break;
  }
}

static const char *floatFormat(QualType Type) {
  StringRef Class = Type->getAsRecordDecl() ? Type->getAsRecordDecl()->getName() : "";
  if (Type->isHalfType() || Type->isFloat16Type() || Class == "__half")
    return "f16";
  if (Type->isBFloat16Type() || Class == "__nv_bfloat16")
    return "bf16";
  return Type->isFloat32Type() ? "f32" : Type->isDoubleType() ? "f64" : nullptr;
}

// Returns false for a type that is no image, or one of multiple samples, which no builtin reads.
static bool describeImage(QualType Type, Object &Layout) {
  if (!Type->isImageType())
    return false;
  StringRef Name, Access;
  switch (Type->castAs<BuiltinType>()->getKind()) {
#define IMAGE_TYPE(ImageName, Id, SingletonId, Qualifier, Suffix)                                            \
  case BuiltinType::Id:                                                                                      \
    Name = #ImageName "_t", Access = #Qualifier;                                                             \
    break;
#include "clang/Basic/OpenCLImageTypes.def"
  default:
    return false;
  }
  if (Name.contains("msaa"))
    return false;
  Layout["image"] = Name;
  Layout["access"] = Access;
  return true;
}

static bool hasSmallLayout(const ASTContext &AST, QualType Type) {
  constexpr int64_t MostBytes = 1024;
  if (!Type->isObjectType() || Type->isIncompleteType() || !Type->isConstantSizeType())
    return false;
  const RecordDecl *Record = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return !(Record && Record->isInvalidDecl()) && AST.getTypeSizeInChars(Type).getQuantity() <= MostBytes;
}

static Object describe(const ASTContext &AST, QualType Type, int Pointers) {
  Type = Type.getCanonicalType();
  Object Layout{{"size", Type->isReferenceType() ? 8 : AST.getTypeSizeInChars(Type).getQuantity()}};
  auto Sequence = [&](QualType Element, uint64_t Length) {
    Layout["kind"] = "array";
    Layout["element"] = describe(AST, Element, Pointers);
    Layout["len"] = Length;
  };
  if (Type->isBooleanType()) {
    Layout["kind"] = "bool";
  } else if (Type->isIntegralOrEnumerationType()) {
    Layout["kind"] = "int";
    Layout["bits"] = AST.getIntWidth(Type);
    Layout["signed"] = Type->isSignedIntegerOrEnumerationType();
  } else if (const char *Format = floatFormat(Type)) {
    Layout["kind"] = "float";
    Layout["format"] = Format;
  } else if (Type->isPointerType() || Type->isReferenceType()) {
    Layout["kind"] = "pointer";
    if (Pointers > 0 && hasSmallLayout(AST, Type->getPointeeType()))
      Layout["pointee"] = describe(AST, Type->getPointeeType(), Pointers - 1);
  } else if (describeImage(Type, Layout)) {
    Layout["kind"] = "image";
  } else if (Type->isSamplerT()) {
    Layout["kind"] = "sampler";
  } else if (auto *Vector = Type->getAs<VectorType>()) {
    Sequence(Vector->getElementType(), Vector->getNumElements());
  } else if (auto *Fixed = AST.getAsConstantArrayType(Type)) {
    Sequence(Fixed->getElementType(), Fixed->getZExtSize());
  } else if (auto *Complex = Type->getAs<ComplexType>()) {
    Sequence(Complex->getElementType(), 2);
  } else if (const RecordDecl *Record = Type->getAsRecordDecl()) {
    Array Fields;
    addFields(AST, *Record, 0, Pointers, Fields);
    Layout["kind"] = "struct";
    Layout["fields"] = std::move(Fields);
  } else {
    Layout["kind"] = "untyped";
  }
  return Layout;
}

static Object describe(const VarDecl &Variable) {
  const ASTContext &AST = Variable.getASTContext();
  QualType Written = AST.removeAddrSpaceQualType(Variable.getType());
  return Object{{"name", Variable.getNameAsString()},
                {"spelling", Written.getAsString(AST.getPrintingPolicy())},
                {"type", describe(AST, Written)}};
}

std::string describeVariable(const VarDecl &Variable) {
  const VarDecl *Definition = Variable.getDefinition();
  return llvm::formatv("{0}", llvm::json::Value(describe(Definition ? *Definition : Variable)));
}

std::string describeParameters(const FunctionDecl &Kernel) {
  Array Parameters;
  for (const ParmVarDecl *Parameter : Kernel.parameters())
    Parameters.push_back(describe(*Parameter));
  return llvm::formatv("{0}", llvm::json::Value(std::move(Parameters)));
}
