// Lists the nodes of the user's code. What is made of them is decided in Rust.
#include "clang_tree.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/JSON.h"

using namespace clang;
namespace json = llvm::json;

namespace {
using Parent = std::optional<size_t>;

std::string utf8(StringRef Text) { return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text); }

const char *openCLSpace(QualType Type) {
  switch (Type.getAddressSpace()) {
  case LangAS::opencl_global: return "global";
  case LangAS::opencl_local: return "local";
  case LangAS::opencl_constant: return "constant";
  case LangAS::opencl_private: return "private";
  case LangAS::opencl_generic: return "generic";
  default: return nullptr;
  }
}

// CUDA's spaces belong to variables rather than to types.
const char *cudaSpace(const Decl *D) {
  auto *Variable = dyn_cast<VarDecl>(D);
  if (!Variable)
    return nullptr;
  if (Variable->getType()->isReferenceType())
    return "generic";
  if (Variable->hasAttr<CUDASharedAttr>())
    return "shared";
  if (Variable->hasAttr<CUDAConstantAttr>())
    return "constant";
  return Variable->hasAttr<CUDADeviceAttr>() ? "global" : Variable->hasLocalStorage() ? "private" : nullptr;
}

const char *cudaSpace(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (auto *Name = dyn_cast<DeclRefExpr>(E))
    return cudaSpace(Name->getDecl());
  if (auto *Member = dyn_cast<MemberExpr>(E); Member && !Member->isArrow())
    return cudaSpace(Member->getBase());
  if (auto *Binary = dyn_cast<BinaryOperator>(E); Binary && Binary->isAssignmentOp())
    return cudaSpace(Binary->getLHS());
  if (auto *Unary = dyn_cast<UnaryOperator>(E); Unary && Unary->isIncrementDecrementOp())
    return cudaSpace(Unary->getSubExpr());
  if (auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    if (Element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType())
      return cudaSpace(Element->getBase());
  return E->isLValue() && !E->isTypeDependent() ? "generic" : nullptr;
}

// To clang a plain lambda is for both sides; to nvcc it is for the side of the function around it.
bool runsOnDevice(const FunctionDecl &Function) {
  auto *Device = Function.getAttr<CUDADeviceAttr>();
  auto *Around = dyn_cast_or_null<FunctionDecl>(Function.getParentFunctionOrMethod());
  if (Around && Device && Device->isImplicit())
    return runsOnDevice(*Around);
  return Device || Function.hasAttr<CUDAGlobalAttr>();
}

// What an operator computes with: the kind of number, and how many of them.
std::pair<const char *, unsigned> numbers(QualType Type) {
  if (Type.isNull())
    return {};
  if (auto *Vector = Type->getAs<VectorType>())
    return {numbers(Vector->getElementType()).first, Vector->getNumElements()};
  if (const RecordDecl *Record = Type->getAsRecordDecl(); Record && Record->getIdentifier()) {
    StringRef Name = Record->getName();
    unsigned Lanes = Name.consume_back("2") ? 2 : 1;
    return {Name == "__half" ? "f16" : Name == "__nv_bfloat16" ? "bf16" : nullptr, Lanes};
  }
  if (Type->isBFloat16Type())
    return {"bf16", 1};
  if (Type->isHalfType() || Type->isFloat16Type())
    return {"f16", 1};
  if (Type->isRealFloatingType())
    return {Type->isSpecificBuiltinType(BuiltinType::Float) ? "f32" : "f64", 1};
  return {Type->isIntegralOrEnumerationType() ? "integer" : nullptr, 1};
}

class Walker {
public:
  explicit Walker(ASTContext &AST)
      : AST(AST), Sources(AST.getSourceManager()), Policy(AST.getPrintingPolicy()), Symbols(AST) {
    Policy.SuppressUnwrittenScope = true;
    Policy.AnonymousTagLocations = false;
  }

  json::Array run() {
    members(*AST.getTranslationUnitDecl(), std::nullopt);
    for (auto [Id, Target] : References)
      if (Parent Found = find(Target))
        set(Id, "declaration", *Found);
    return std::move(Nodes);
  }

private:
  ASTContext &AST;
  const SourceManager &Sources;
  PrintingPolicy Policy;
  ASTNameGenerator Symbols;
  json::Array Nodes;
  llvm::DenseMap<const Decl *, size_t> Ids;
  std::vector<std::pair<size_t, const Decl *>> References;

  void set(size_t Id, StringRef Key, json::Value Value) { (*Nodes[Id].getAsObject())[Key] = std::move(Value); }
  void setWord(size_t Id, StringRef Key, const char *Word) {
    if (Word)
      set(Id, Key, Word);
  }

  bool isUsers(SourceLocation At) const {
    At = Sources.getExpansionLoc(At);
    StringRef File = At.isValid() ? Sources.getFilename(At) : "";
    return !File.empty() && !File.starts_with("/kpipe-embedded/") && !Sources.isInSystemHeader(At);
  }

  // OpenCL's builtins are declared implicitly, where they are first used.
  bool isBuiltin(const Decl &D) const {
    auto *Method = dyn_cast<CXXMethodDecl>(&D);
    if (Method && (Method->isImplicit() || Method->isTrivial()))
      return false;
    return (isa<FunctionDecl>(D) && D.isImplicit()) || !isUsers(D.getLocation());
  }

  Parent find(const Decl *D) const {
    if (auto *Function = dyn_cast<FunctionDecl>(D); Function && Function->getDefinition())
      D = Function->getDefinition();
    for (const Decl *Candidate : D->redecls())
      if (auto Found = Ids.find(Candidate); Found != Ids.end())
        return Found->second;
    return std::nullopt;
  }

  size_t add(std::string Kind, SourceRange Range, SourceLocation Heart, Parent Above) {
    size_t Id = Nodes.size();
    Nodes.push_back(json::Object{{"id", Id}, {"kind", std::move(Kind)}});
    if (Above)
      set(Id, "parent", *Above);
    CharSourceRange Bytes = Lexer::makeFileCharRange(CharSourceRange::getTokenRange(Range), Sources, AST.getLangOpts());
    if (Bytes.isInvalid() && Range.isValid())
      Bytes = Lexer::makeFileCharRange(Sources.getExpansionRange(Range), Sources, AST.getLangOpts());
    if (Bytes.isInvalid() || !isUsers(Bytes.getBegin())) {
      SourceLocation At = Sources.getExpansionLoc(Heart);
      if (Above && !isUsers(At)) {
        for (StringRef Key : {"file", "line", "column", "start"})
          set(Id, Key, *Nodes[*Above].getAsObject()->get(Key));
        set(Id, "end", *Nodes[Id].getAsObject()->get("start"));
        return Id;
      }
      Bytes = CharSourceRange::getCharRange(At, At);
    }
    auto [File, Start] = Sources.getDecomposedLoc(Bytes.getBegin());
    set(Id, "file", utf8(Sources.getFilename(Bytes.getBegin())));
    unsigned Line = Sources.getLineNumber(File, Start);
    set(Id, "line", Line);
    // getColumnNumber would scan a last line that has no newline again for each node.
    set(Id, "column", Start - Sources.getFileOffset(Sources.translateLineCol(File, Line, 1)) + 1);
    set(Id, "start", Start);
    set(Id, "end", Sources.getFileOffset(Bytes.getEnd()));
    if (Heart.isMacroID())
      noteMacro(Id, Heart);
    return Id;
  }

  void noteMacro(size_t Id, SourceLocation Heart) {
    SourceLocation Written = Heart;
    while (Sources.isMacroArgExpansion(Written))
      Written = Sources.getImmediateSpellingLoc(Written);
    SourceLocation Name = Written.isFileID() ? Sources.getExpansionLoc(Heart) : Sources.getFileLoc(Heart);
    set(Id, Written.isFileID() ? "macro_argument" : "macro",
        utf8(Lexer::getSourceText(CharSourceRange::getTokenRange(Name), Sources, AST.getLangOpts())));
  }

  void setType(size_t Id, QualType Type, const char *InCuda) {
    if (Type.isNull())
      return;
    set(Id, "type", utf8(Type.getAsString(Policy)));
    bool IsCuda = AST.getLangOpts().CUDA;
    setWord(Id, "address_space", IsCuda ? InCuda : openCLSpace(Type));
    if (Type->isPointerType() && !Type->isFunctionPointerType())
      setWord(Id, "points_to", IsCuda ? "generic" : openCLSpace(Type->getPointeeType()));
  }

  void setName(size_t Id, const NamedDecl &D) {
    std::string Name;
    llvm::raw_string_ostream Out(Name);
    D.getNameForDiagnostic(Out, Policy, isa<FunctionDecl>(D) && !D.getParentFunctionOrMethod());
    if (D.getDeclName())
      set(Id, "name", utf8(Name));
  }

  void refer(size_t Id, const NamedDecl *Target) {
    if (!Target)
      return;
    setName(Id, *Target);
    if (!isBuiltin(*Target))
      References.emplace_back(Id, Target);
    else if (!isa<FieldDecl>(Target))
      set(Id, "role", "builtin");
  }

  void setOperator(size_t Id, StringRef Spelling, QualType Operand) {
    set(Id, "operator", Spelling);
    if (auto [Element, Lanes] = numbers(Operand); Element) {
      set(Id, "element", Element);
      set(Id, "lanes", Lanes);
    }
  }

  void members(const DeclContext &Scope, Parent Above) {
    for (const Decl *D : Scope.noload_decls()) {
      // An instance is listed below its template.
      auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(D);
      if (!D->isImplicit() && (!Class || Class->isExplicitSpecialization()))
        declaration(D, Above);
    }
  }

  void declaration(const Decl *D, Parent Above) {
    auto *Named = dyn_cast_or_null<NamedDecl>(D);
    bool IsProbe = Named && Named->getIdentifier() && Named->getName().starts_with("__kpipe_probe");
    if (!D || IsProbe || Ids.contains(D) || !isUsers(D->getLocation()))
      return;
    size_t Id = Ids[D] = add(std::string(D->getDeclKindName()) + "Decl", D->getSourceRange(), D->getLocation(), Above);
    if (Named)
      setName(Id, *Named);
    if (auto *Value = dyn_cast<ValueDecl>(D))
      setType(Id, Value->getType(), cudaSpace(D));

    if (auto *Function = dyn_cast<FunctionDecl>(D))
      function(*Function, Id);
    else if (auto *Template = dyn_cast<TemplateDecl>(D))
      templateAndInstances(*Template, Id);
    else if (auto *Variable = dyn_cast<VarDecl>(D))
      statement(Variable->isCXXForRangeDecl() ? nullptr : Variable->getInit(), Id);
    else if (auto *Field = dyn_cast<FieldDecl>(D))
      statement(Field->getInClassInitializer(), Id);
    else if (auto *Enumerator = dyn_cast<EnumConstantDecl>(D))
      statement(Enumerator->getInitExpr(), Id);
    else if (auto *Alias = dyn_cast<TypedefNameDecl>(D))
      setType(Id, Alias->getUnderlyingType(), nullptr);
    else if (auto *Friend = dyn_cast<FriendDecl>(D))
      declaration(Friend->getFriendDecl(), Id);
    else if (auto *Scope = dyn_cast<DeclContext>(D))
      members(*Scope, Id);
    if (auto *Parts = dyn_cast<DecompositionDecl>(D))
      for (const BindingDecl *Part : Parts->bindings())
        declaration(Part, Id);
  }

  void templateAndInstances(const TemplateDecl &Template, size_t Id) {
    for (const NamedDecl *Parameter : *Template.getTemplateParameters())
      declaration(Parameter, Id);
    declaration(Template.getTemplatedDecl(), Id);
    auto instance = [&](const Decl *D) {
      bool IsNew = !Ids.contains(D);
      declaration(D, Id);
      if (IsNew && Ids.contains(D))
        set(Ids[D], "instance", true);
    };
    if (auto *Functions = dyn_cast<FunctionTemplateDecl>(&Template)) {
      // A member template of a class's instance has no body of its own, though its instances do.
      if (Functions->isThisDeclarationADefinition() || Functions->getInstantiatedFromMemberTemplate())
        for (const FunctionDecl *Function : Functions->specializations())
          if (Function->isTemplateInstantiation())
            instance(Function->getDefinition());
    } else if (auto *Classes = dyn_cast<ClassTemplateDecl>(&Template); Classes && Classes->isFirstDecl()) {
      for (const ClassTemplateSpecializationDecl *Class : Classes->specializations())
        if (!Class->isExplicitSpecialization())
          instance(Class->getDefinition());
    }
  }

  void function(const FunctionDecl &Function, size_t Id) {
    bool IsKernel = Function.hasAttr<CUDAGlobalAttr>() || Function.hasAttr<DeviceKernelAttr>();
    bool OnDevice = !AST.getLangOpts().CUDA || runsOnDevice(Function);
    set(Id, "role", IsKernel ? "kernel" : OnDevice ? "device_function" : "host_function");
    if (IsKernel && Function.doesThisDeclarationHaveABody() && !Function.isDependentContext() &&
        !AST.getDiagnostics().hasErrorOccurred())
      set(Id, "symbol", utf8(Symbols.getName(&Function)));
    for (const ParmVarDecl *Parameter : Function.parameters())
      declaration(Parameter, Id);
    if (auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
      for (const CXXCtorInitializer *Initializer : Constructor->inits())
        statement(Initializer->getInit(), Id);
    if (Function.doesThisDeclarationHaveABody())
      statement(Function.getBody(), Id);
  }

  // Skips the nodes that only clang's later stages care for.
  static const Stmt *asWritten(const Stmt *S) {
    if (isa_and_nonnull<ImplicitCastExpr, ExprWithCleanups, MaterializeTemporaryExpr, CXXBindTemporaryExpr>(S))
      return asWritten(*S->child_begin());
    if (auto *List = dyn_cast_or_null<InitListExpr>(S); List && List->getSyntacticForm())
      return List->getSyntacticForm();
    return isa_and_nonnull<OpaqueValueExpr, ImplicitValueInitExpr>(S) ? nullptr : S;
  }

  void statement(const Stmt *S, size_t Above) {
    if (!(S = asWritten(S)))
      return;
    auto *E = dyn_cast<Expr>(S);
    if (auto *Pseudo = dyn_cast<PseudoObjectExpr>(S))
      S = Pseudo->getSyntacticForm();
    auto *Property = dyn_cast<MSPropertyRefExpr>(S);
    size_t Id = add(Property ? "MemberExpr" : S->getStmtClassName(), S->getSourceRange(),
                    E ? cast<Expr>(S)->getExprLoc() : S->getBeginLoc(), Above);
    if (Property)
      return property(*Property, Id);
    if (E) {
      setType(Id, E->getType(), E->isGLValue() && !E->getType().isNull() ? cudaSpace(E) : nullptr);
      expression(*cast<Expr>(S), Id);
    }
    if (auto *If = dyn_cast<IfStmt>(S); If && If->isConstexpr())
      set(Id, "operator", "constexpr");
    children(*S, Id);
  }

  // `threadIdx.x` and its kin are properties to clang.
  void property(const MSPropertyRefExpr &Property, size_t Id) {
    const Expr *Base = Property.getBaseExpr()->IgnoreParenImpCasts();
    if (auto *Opaque = dyn_cast<OpaqueValueExpr>(Base); Opaque && Opaque->getSourceExpr())
      Base = Opaque->getSourceExpr()->IgnoreParenImpCasts();
    setType(Id, Property.getPropertyDecl()->getType(), nullptr);
    auto *Variable = dyn_cast<DeclRefExpr>(Base);
    if (!Variable || !isBuiltin(*Variable->getDecl()))
      return statement(Base, Id);
    set(Id, "role", "index");
    set(Id, "name", Variable->getDecl()->getNameAsString() + "." + Property.getPropertyDecl()->getNameAsString());
  }

  void expression(const Expr &E, size_t Id) {
    if (auto *Name = dyn_cast<DeclRefExpr>(&E))
      refer(Id, Name->getDecl());
    else if (auto *Member = dyn_cast<MemberExpr>(&E))
      refer(Id, Member->getMemberDecl());
    else if (auto *Construction = dyn_cast<CXXConstructExpr>(&E))
      refer(Id, Construction->getConstructor());
    else if (auto *Call = dyn_cast<CallExpr>(&E))
      refer(Id, Call->getDirectCallee());
    else if (auto *Unresolved = dyn_cast<OverloadExpr>(&E))
      set(Id, "name", utf8(Unresolved->getName().getAsString()));
    else if (auto *Elements = dyn_cast<ExtVectorElementExpr>(&E))
      set(Id, "name", utf8(Elements->getAccessor().getName()));
    else if (auto *Compound = dyn_cast<CompoundAssignOperator>(&E))
      setOperator(Id, Compound->getOpcodeStr(), Compound->getComputationResultType());
    else if (auto *Binary = dyn_cast<BinaryOperator>(&E))
      setOperator(Id, Binary->getOpcodeStr(), Binary->isComparisonOp() ? Binary->getLHS()->getType() : E.getType());
    else if (auto *Unary = dyn_cast<UnaryOperator>(&E))
      setOperator(Id, UnaryOperator::getOpcodeStr(Unary->getOpcode()), E.getType());
    else if (isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, CXXBoolLiteralExpr>(E)) {
      std::string Value;
      llvm::raw_string_ostream Out(Value);
      E.printPretty(Out, nullptr, Policy);
      set(Id, "value", utf8(Value));
    }
    if (auto *Call = dyn_cast<CXXOperatorCallExpr>(&E))
      setOperator(Id, getOperatorSpelling(Call->getOperator()), Call->getArg(0)->getType());
    if (isa<CUDAKernelCallExpr>(E))
      set(Id, "role", "launch");
  }

  void children(const Stmt &S, size_t Id) {
    if (auto *Declarations = dyn_cast<DeclStmt>(&S)) {
      for (const Decl *D : Declarations->decls())
        declaration(D, Id);
    } else if (auto *Lambda = dyn_cast<LambdaExpr>(&S)) {
      for (const LambdaCapture &Capture : Lambda->explicit_captures())
        if (Lambda->isInitCapture(&Capture))
          declaration(Capture.getCapturedVar(), Id);
      const Decl *Generic = Lambda->getDependentCallOperator();
      declaration(Generic ? Generic : Lambda->getCallOperator(), Id);
    } else if (auto *Loop = dyn_cast<CXXForRangeStmt>(&S)) {
      statement(Loop->getInit(), Id);
      declaration(Loop->getLoopVariable(), Id);
      statement(Loop->getRangeInit(), Id);
      statement(Loop->getBody(), Id);
    } else if (auto *Launch = dyn_cast<CUDAKernelCallExpr>(&S)) {
      statement(Launch->getCallee(), Id);
      const CallExpr *Shape = Launch->getConfig();
      size_t Brackets = add("LaunchConfiguration", Shape->getSourceRange(), Shape->getBeginLoc(), Id);
      for (const Expr *Argument : Shape->arguments())
        statement(Argument->isDefaultArgument() ? nullptr : Argument, Brackets);
      for (const Expr *Argument : Launch->arguments())
        statement(Argument, Id);
    } else if (auto *Default = dyn_cast<CXXDefaultInitExpr>(&S)) {
      statement(isUsers(Default->getField()->getLocation()) ? Default->getExpr() : nullptr, Id);
    } else if (auto *Default = dyn_cast<CXXDefaultArgExpr>(&S)) {
      statement(isUsers(Default->getParam()->getLocation()) ? Default->getExpr() : nullptr, Id);
    } else if (!isa<SubstNonTypeTemplateParmExpr>(S)) {
      for (const Stmt *Child : S.children())
        statement(Child, Id);
    }
  }
};
} // namespace

std::string describeTree(ASTContext &AST) {
  std::string Text;
  llvm::raw_string_ostream(Text) << json::Value(Walker(AST).run());
  return Text;
}
