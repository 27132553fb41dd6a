// Lists a CUDA source's kernels and all that they reach, with the nodes that clang adds and the values that it can
// compute. What is made of them is decided in Rust.
#include "clang_program.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/RecordLayout.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/JSON.h"

#include <deque>

using namespace clang;
using std::string;
using std::to_string;

namespace {
string quote(StringRef Text) {
  string Quoted;
  llvm::raw_string_ostream(Quoted) << llvm::json::Value(llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text));
  return Quoted;
}

// JSON is put together as text, since `json::Object` is too slow for a node at a time.
struct List {
  string Items;
  List &add(const string &Json) {
    Items.append(Items.empty() ? "" : ",").append(Json);
    return *this;
  }
  operator string() const { return "[" + Items + "]"; }
};

struct Row {
  List Fields;
  Row &json(const char *Key, const string &Json) {
    if (Json != "null")
      Fields.add(string("\"").append(Key).append("\":").append(Json));
    return *this;
  }
  Row &text(const char *Key, StringRef Text) { return Text.empty() ? *this : json(Key, quote(Text)); }
  Row &word(const char *Key, StringRef Word) { return json(Key, "\"" + Word.str() + "\""); }
  Row &number(const char *Key, uint64_t Number) { return json(Key, to_string(Number)); }
  Row &flag(const char *Key, bool Holds) { return Holds ? json(Key, "true") : *this; }
  operator string() const { return "{" + Fields.Items + "}"; }
};

// Rows get their numbers when they are first named, and their contents later.
struct Table {
  llvm::DenseMap<const void *, size_t> Numbers;
  std::vector<string> Rows;
  operator string() const {
    List All;
    for (const string &One : Rows)
      All.add(One);
    return All;
  }
};

class Lister {
public:
  explicit Lister(CompilerInstance &Compiler)
      : AST(Compiler.getASTContext()), Macros(Compiler.getPreprocessor()), Sources(AST.getSourceManager()),
        Policy(AST.getPrintingPolicy()), Symbols(AST) {
    Policy.SuppressUnwrittenScope = true;
    Policy.AnonymousTagLocations = false;
  }

  string run() {
    findKernels(*AST.getTranslationUnitDecl());
    for (; !Pending.empty(); Pending.pop_front())
      Pending.front()();
    return Row().json("files", Files).json("types", Types).json("records", Records).json("enums", Enums)
        .json("variables", Variables).json("functions", Functions).json("nodes", Nodes).json("kernels", Kernels);
  }

private:
  ASTContext &AST;
  Preprocessor &Macros;
  const SourceManager &Sources;
  PrintingPolicy Policy;
  ASTNameGenerator Symbols;
  Table Files, Types, Records, Enums, Variables, Functions, Nodes;
  List Kernels;
  std::deque<std::function<void()>> Pending;

  string enter(Table &Into, const void *Key, std::function<string()> Describe) {
    auto [Entry, IsNew] = Into.Numbers.try_emplace(Key, Into.Rows.size());
    size_t Number = Entry->second;
    if (IsNew) {
      Into.Rows.emplace_back();
      Pending.push_back([&Into, Number, Describe] {
        string Described = Describe();
        Into.Rows[Number] = std::move(Described);
      });
    }
    return to_string(Number);
  }

  bool isUsers(SourceLocation At) const {
    At = Sources.getExpansionLoc(At);
    StringRef File = At.isValid() ? Sources.getFilename(At) : "";
    return !File.empty() && !File.starts_with("/kpipe-embedded/") && !Sources.isInSystemHeader(At);
  }

  void findKernels(const DeclContext &Scope) {
    auto Offer = [&](const FunctionDecl *Function) {
      const FunctionDecl *Definition = Function->getDefinition();
      if (Definition && Definition->hasAttr<CUDAGlobalAttr>() && !Definition->isDependentContext() &&
          !Functions.Numbers.contains(Definition))
        Kernels.add(function(Definition));
    };
    for (const Decl *D : Scope.noload_decls()) {
      if (!isUsers(D->getLocation()))
        continue;
      if (isa<NamespaceDecl, LinkageSpecDecl>(D))
        findKernels(*cast<DeclContext>(D));
      else if (auto *Template = dyn_cast<FunctionTemplateDecl>(D))
        llvm::for_each(Template->specializations(), Offer);
      else if (auto *Function = dyn_cast<FunctionDecl>(D))
        Offer(Function);
    }
  }

  string file(FileID File) {
    return enter(Files, reinterpret_cast<void *>(uintptr_t(File.getHashValue()) << 12), [this, File] {
      // Offsets count bytes, so a byte that isn't UTF-8 is replaced by one.
      string Text = Sources.getBufferData(File).str();
      for (size_t Start = 0, Bad; !llvm::json::isUTF8(StringRef(Text).substr(Start), &Bad); Start += Bad)
        Text[Start + Bad] = '?';
      List Comments;
      if (auto *Found = AST.Comments.getCommentsInFile(File))
        for (auto [Start, Comment] : *Found)
          Comments.add(List().add(to_string(Start)).add(to_string(Sources.getFileOffset(Comment->getEndLoc()))));
      return Row().text("name", Sources.getFilename(Sources.getLocForStartOfFile(File))).text("text", Text)
          .json("comments", Comments);
    });
  }

  // The file, the first byte, the end, and whether those are only the bytes of a macro that made more.
  string span(SourceRange Range) {
    if (Range.isInvalid() || !isUsers(Range.getBegin()))
      return "null";
    CharSourceRange Bytes = Lexer::makeFileCharRange(CharSourceRange::getTokenRange(Range), Sources, AST.getLangOpts());
    bool IsInMacro = Bytes.isInvalid();
    if (IsInMacro)
      Bytes = Lexer::makeFileCharRange(Sources.getExpansionRange(Range), Sources, AST.getLangOpts());
    if (Bytes.isInvalid() || !isUsers(Bytes.getBegin()))
      return "null";
    auto [File, Start] = Sources.getDecomposedLoc(Bytes.getBegin());
    return List().add(file(File)).add(to_string(Start)).add(to_string(Sources.getFileOffset(Bytes.getEnd())))
        .add(IsInMacro ? "true" : "false");
  }

  // The expansions that start, or end, with a token: the innermost first.
  SmallVector<FileID, 4> expansionsAt(SourceLocation At, bool AtEnd) {
    SmallVector<FileID, 4> Found;
    while (true) {
      while (Sources.isMacroArgExpansion(At))
        At = Sources.getImmediateSpellingLoc(At);
      if (!At.isMacroID())
        return Found;
      FileID Expansion = Sources.getFileID(At);
      unsigned Length = Lexer::MeasureTokenLength(Sources.getSpellingLoc(At), Sources, AST.getLangOpts());
      if (AtEnd ? !Length || !Sources.isAtEndOfImmediateMacroExpansion(At.getLocWithOffset(Length), &At)
                : !Sources.isAtStartOfImmediateMacroExpansion(At, &At))
        return Found;
      Found.push_back(Expansion);
    }
  }

  // The outermost macro whose expansion is just this range.
  string macro(SourceRange Range) {
    if (!Range.getBegin().isMacroID() || !Range.getEnd().isMacroID())
      return "null";
    auto Starts = expansionsAt(Range.getBegin(), false), Ends = expansionsAt(Range.getEnd(), true);
    for (FileID Expansion : llvm::reverse(Starts)) {
      if (!llvm::is_contained(Ends, Expansion))
        continue;
      SourceLocation Use = Sources.getSLocEntry(Expansion).getExpansion().getExpansionLocStart();
      SmallString<32> Buffer;
      StringRef Name = Lexer::getSpelling(Sources.getSpellingLoc(Use), Buffer, Sources, AST.getLangOpts());
      MacroDefinition Definition = Macros.getMacroDefinitionAtLoc(Macros.getIdentifierInfo(Name), Sources.getExpansionLoc(Use));
      const MacroInfo *Info = Definition.getMacroInfo();
      if (!Info || Info->isBuiltinMacro() || Info->isVariadic())
        return "null";
      List Parameters;
      for (const IdentifierInfo *Parameter : Info->params())
        Parameters.add(quote(Parameter->getName()));
      SourceLocation Defined = Info->getDefinitionLoc();
      return Row().text("name", Name).json("parameters", Info->isFunctionLike() ? string(Parameters) : "null")
          .flag("system", !isUsers(Defined) && !Sources.isWrittenInCommandLineFile(Defined))
          .json("at", span({Defined, Info->getDefinitionEndLoc()}));
    }
    return "null";
  }

  Row named(const NamedDecl &D, SourceRange Range) {
    List Scopes;
    for (const DeclContext *Around = D.getDeclContext(); Around; Around = Around->getParent())
      if (auto *Scope = dyn_cast<NamedDecl>(Around); Scope && Scope->getIdentifier() && !Around->isInlineNamespace())
        Scopes.add(quote(Scope->getName()));
    const NamedDecl *Namer = &D;
    if (auto *Tag = dyn_cast<TagDecl>(&D); Tag && Tag->getTypedefNameForAnonDecl())
      Namer = Tag->getTypedefNameForAnonDecl();
    return Row().text("name", Namer->getIdentifier() ? Namer->getName() : "").json("scopes", Scopes)
        .flag("system", !isUsers(D.getLocation())).json("at", span(Range));
  }

  string arguments(ArrayRef<TemplateArgument> Arguments) {
    string Text;
    llvm::raw_string_ostream Out(Text);
    printTemplateArgumentList(Out, Arguments, Policy);
    return Text;
  }

  string type(QualType Type) {
    return Type.isNull() ? "null" : enter(Types, Type.getAsOpaquePtr(), [this, Type] { return describe(Type); });
  }

  string describe(QualType Type) {
    Row R;
    R.flag("constant", Type.isConstQualified()).flag("volatile", Type.isVolatileQualified());
    R.flag("restrict", Type.isRestrictQualified()).text("spelling", Type.getAsString(Policy));
    const EnumDecl *Enum = Type->getAsEnumDecl();
    if (auto *Alias = Type->getAs<TypedefType>(); Alias && Alias->getDecl()->getDeclContext()->isFileContext())
      R.json("alias", named(*Alias->getDecl(), Alias->getDecl()->getSourceRange()));
    else if (Enum)
      R.json("alias", named(*Enum, {}));
    if (Type->isVoidType())
      return R.word("kind", "void");
    if (Type->isBooleanType() || (Enum && Enum->isComplete() && Enum->getIntegerType()->isBooleanType()))
      return R.word("kind", "bool");
    if (Type->isNullPtrType())
      return R.word("kind", "null");
    if (Type->isFunctionType())
      return R.word("kind", "function");
    if (Type->isIntegralOrEnumerationType() && !Type->isBitIntType())
      return R.word("kind", Type->isSignedIntegerOrEnumerationType() ? "signed" : "unsigned").number("size", AST.getTypeSize(Type) / 8);
    if (Type->isFloat32Type() || Type->isDoubleType())
      return R.word("kind", "float").number("size", AST.getTypeSize(Type) / 8);
    if (Type->isPointerType() || Type->isReferenceType())
      return R.word("kind", Type->isPointerType() ? "pointer" : "reference").json("of", type(Type->getPointeeType()));
    if (const ArrayType *Array = AST.getAsArrayType(Type); Array && !isa<VariableArrayType>(Array)) {
      if (auto *Fixed = dyn_cast<ConstantArrayType>(Array))
        R.number("size", Fixed->getZExtSize());
      return R.word("kind", "array").json("of", type(Array->getElementType()));
    }
    if (const CXXRecordDecl *Class = Type->getAsCXXRecordDecl())
      return R.word("kind", "record").json("of", record(Class));
    return R.word("kind", "other");
  }

  // An array's sizes as they are written, the outermost first.
  string extents(const DeclaratorDecl &D) {
    List Sizes;
    if (const TypeSourceInfo *Written = D.getTypeSourceInfo())
      for (auto Array = Written->getTypeLoc().getUnqualifiedLoc().getAs<ArrayTypeLoc>(); Array;
           Array = Array.getElementLoc().getUnqualifiedLoc().getAs<ArrayTypeLoc>())
        Sizes.add(node(Array.getSizeExpr()));
    return Sizes;
  }

  static bool hasDestructorCode(const CXXRecordDecl *Class) {
    if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor())
      return false;
    const CXXDestructorDecl *Destructor = Class->getDestructor();
    auto Has = [](QualType Part) { return hasDestructorCode(Part->getBaseElementTypeUnsafe()->getAsCXXRecordDecl()); };
    return (Destructor && Destructor->isUserProvided() && !Destructor->hasTrivialBody()) ||
           llvm::any_of(Class->bases(), [&](auto &Base) { return Has(Base.getType()); }) ||
           llvm::any_of(Class->fields(), [&](auto *Field) { return Has(Field->getType()); });
  }

  string record(const CXXRecordDecl *Class) {
    Class = Class->hasDefinition() ? Class->getDefinition() : Class->getCanonicalDecl();
    return enter(Records, Class, [this, Class] { return describe(*Class); });
  }

  string describe(const CXXRecordDecl &Class) {
    const CXXRecordDecl *Pattern = Class.getTemplateInstantiationPattern();
    const Decl *Written = Pattern ? Pattern : &Class;
    if (Pattern && Pattern->getDescribedClassTemplate())
      Written = Pattern->getDescribedClassTemplate();
    Row R = named(Class, Written->getSourceRange());
    if (auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(&Class))
      R.text("arguments", arguments(Instance->getTemplateArgs().asArray()));
    if (!Class.hasDefinition() || Class.isInvalidDecl() || Class.isDependentType())
      return R;
    const ASTRecordLayout &Layout = AST.getASTRecordLayout(&Class);
    List Bases, Fields;
    for (const CXXBaseSpecifier &Base : Class.bases())
      if (auto *Parent = Base.getType()->getAsCXXRecordDecl(); !Base.isVirtual())
        Bases.add(Row().json("type", type(Base.getType())).flag("empty", Parent->isEmpty())
                      .number("offset", Layout.getBaseClassOffset(Parent).getQuantity()));
    for (const FieldDecl *Field : Class.fields())
      Fields.add(Row().text("name", Field->getName()).json("type", type(Field->getType()))
                     .number("offset", Layout.getFieldOffset(Field->getFieldIndex()) / 8).flag("bits", Field->isBitField())
                     .json("extents", extents(*Field)).json("at", span(Field->getSourceRange())));
    List Captures;
    if (Class.isLambda())
      for (const LambdaCapture &Capture : Class.captures())
        Captures.add(Capture.capturesVariable() ? captured(*Capture.getCapturedVar()) : string(Row().flag("this", true)));
    return R.number("size", Layout.getSize().getQuantity()).number("align", Layout.getAlignment().getQuantity())
        .flag("union", Class.isUnion()).flag("lambda", Class.isLambda()).flag("dynamic", Class.isDynamicClass())
        .flag("mutable", Class.hasMutableFields()).flag("destructs", hasDestructorCode(&Class))
        .json("bases", Bases).json("fields", Fields).json("captures", Captures);
  }

  string captured(const ValueDecl &D) {
    auto *Variable = dyn_cast<VarDecl>(&D);
    return Row().json("variable", Variable ? variable(Variable) : "null");
  }

  string enumeration(const EnumDecl *Enum) {
    return enter(Enums, Enum, [this, Enum] {
      List Members;
      for (const EnumConstantDecl *Member : Enum->enumerators())
        Members.add(named(*Member, Member->getSourceRange()).json("value", value(APValue(Member->getInitVal()))));
      return named(*Enum, Enum->getSourceRange()).json("members", Members);
    });
  }

  string value(const APValue &Value) {
    List Parts;
    auto Add = [&](const APValue &Part) { Parts.add(value(Part)); };
    switch (Value.getKind()) {
    case APValue::Int:
      return Value.getInt().getBitWidth() > 64 ? "null" : string(Row().number("int", Value.getInt().extOrTrunc(64).getZExtValue()));
    case APValue::Float: {
      llvm::APFloat Wide = Value.getFloat();
      bool Loses;
      Wide.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &Loses);
      return Row().number("float", Wide.bitcastToAPInt().getZExtValue());
    }
    case APValue::LValue:
      return Value.isNullPointer() ? string(Row().number("int", 0)) : "null";
    case APValue::Array:
      for (unsigned I = 0; I < Value.getArrayInitializedElts(); I++)
        Add(Value.getArrayInitializedElt(I));
      if (Value.hasArrayFiller())
        Add(Value.getArrayFiller());
      return Row().json("array", Parts);
    case APValue::Struct:
      for (unsigned I = 0; I < Value.getStructNumBases(); I++)
        Add(Value.getStructBase(I));
      for (unsigned I = 0; I < Value.getStructNumFields(); I++)
        Add(Value.getStructField(I));
      return Row().json("struct", Parts);
    case APValue::Union:
      if (!Value.getUnionField())
        return "null";
      return Row().json("union", Parts.add(to_string(Value.getUnionField()->getFieldIndex())).add(value(Value.getUnionValue())));
    default:
      return "null";
    }
  }

  string variable(const VarDecl *Variable) {
    const VarDecl *Definition = Variable->getDefinition();
    Variable = isa<ParmVarDecl>(Variable) ? Variable : Definition ? Definition : Variable->getCanonicalDecl();
    return enter(Variables, Variable, [this, Variable] { return describe(*Variable); });
  }

  string describe(const VarDecl &V) {
    Row R = named(V, V.getSourceRange());
    auto Written = [](const Attr *Attribute) { return Attribute && !Attribute->isImplicit(); };
    R.json("type", type(V.getType())).flag("automatic", V.hasLocalStorage()).flag("external", !V.getDefinition());
    R.flag("shared", V.hasAttr<CUDASharedAttr>()).flag("constant", Written(V.getAttr<CUDAConstantAttr>()));
    R.flag("host_uses", AST.CUDADeviceVarODRUsedByHost.contains(&V)).number("align", V.getMaxAlignment() / 8);
    if (isa<ParmVarDecl>(V))
      return R;
    const VarDecl *Holder = nullptr;
    const Expr *Init = V.getAnyInitializer(Holder);
    bool IsFixed = V.getType().isConstant(AST) && !V.getType().isVolatileQualified();
    if (Init && !Init->isValueDependent() && !V.getType()->isReferenceType() && (IsFixed || !V.hasLocalStorage()))
      if (const APValue *Value = Holder->evaluateValue())
        R.json("value", value(*Value));
    return R.json("init", node(Init)).json("extents", extents(V));
  }

  string function(const FunctionDecl *Function) {
    Function = Function->getDefinition() ? Function->getDefinition() : Function->getCanonicalDecl();
    return enter(Functions, Function, [this, Function] { return describe(*Function); });
  }

  string describe(const FunctionDecl &F) {
    const FunctionDecl *Pattern = F.getTemplateInstantiationPattern();
    const Decl *Written = Pattern ? Pattern : &F;
    if (Pattern && Pattern->getDescribedFunctionTemplate())
      Written = Pattern->getDescribedFunctionTemplate();
    Row R = named(F, Written->getSourceRange());
    string Title;
    llvm::raw_string_ostream Out(Title);
    F.getNameForDiagnostic(Out, Policy, /*Qualified=*/true);
    R.text("title", Title).json("result", type(F.getReturnType())).flag("variadic", F.isVariadic());
    R.flag("instance", F.isTemplateInstantiation()).flag("trivial", F.isTrivial());
    if (const TemplateArgumentList *Arguments = F.getTemplateSpecializationArgs())
      R.text("arguments", arguments(Arguments->asArray()));
    if (F.isOverloadedOperator())
      R.text("operator", getOperatorSpelling(F.getOverloadedOperator()));
    if (F.hasAttr<CUDAGlobalAttr>())
      R.text("symbol", Symbols.getName(&F));
    // A builtin that the user's code declares again is still the compiler's.
    R.flag("builtin", F.getBuiltinID() && !F.hasBody());
    List Parameters, Initializers;
    for (const ParmVarDecl *Parameter : F.parameters())
      Parameters.add(variable(Parameter));
    if (auto *Method = dyn_cast<CXXMethodDecl>(&F)) {
      R.json("record", record(Method->getParent())).flag("dispatched", Method->isVirtual());
      R.json("this", Method->isImplicitObjectMemberFunction() ? type(Method->getThisType()) : "null");
      R.flag("converts", isa<CXXConversionDecl>(Method));
      R.flag("copies", Method->isCopyAssignmentOperator() || Method->isMoveAssignmentOperator());
    }
    if (auto *Constructor = dyn_cast<CXXConstructorDecl>(&F)) {
      R.flag("constructs", true).flag("copies", Constructor->isCopyOrMoveConstructor());
      for (const CXXCtorInitializer *Initializer : Constructor->inits())
        Initializers.add(describe(*Initializer));
    }
    return R.json("parameters", Parameters).json("initializers", Initializers).json("body", node(F.getBody()));
  }

  string describe(const CXXCtorInitializer &Initializer) {
    List Path;
    if (const IndirectFieldDecl *Indirect = Initializer.getIndirectMember())
      for (const NamedDecl *Step : Indirect->chain())
        Path.add(to_string(cast<FieldDecl>(Step)->getFieldIndex()));
    else if (const FieldDecl *Field = Initializer.getMember())
      Path.add(to_string(Field->getFieldIndex()));
    return Row().json("fields", Path).json("init", node(Initializer.getInit()))
        .json("base", Initializer.isBaseInitializer() ? type(QualType(Initializer.getBaseClass(), 0)) : "null");
  }

  // A node's children come before it.
  string node(const Stmt *S) {
    if (!S)
      return "null";
    if (auto *Name = dyn_cast<DeclRefExpr>(S))
      if (auto *Part = dyn_cast<BindingDecl>(Name->getDecl()); Part && !Name->refersToEnclosingVariableOrCapture())
        return node(Part->getBinding());
    Row R;
    R.word("kind", S->getStmtClassName()).json("at", span(S->getSourceRange()));
    if (auto *E = dyn_cast<Expr>(S)) {
      R.json("type", type(E->getType())).flag("place", E->isGLValue()).json("macro", macro(E->getSourceRange()));
      Expr::EvalResult Result;
      if (E->isPRValue() && !E->getType().isNull() && E->getType()->isScalarType() && !E->isValueDependent() &&
          E->EvaluateAsRValue(Result, AST) && !Result.HasSideEffects && !Result.HasUndefinedBehavior)
        R.json("value", value(Result.Val));
      describe(*E, R);
    } else {
      describeStatement(*S, R);
    }
    List Children;
    for (const Stmt *Child : children(*S))
      Children.add(node(Child));
    Nodes.Rows.push_back(Children.Items.empty() ? R : R.json("children", Children));
    return to_string(Nodes.Rows.size() - 1);
  }

  void refer(const ValueDecl *Target, Row &R) {
    if (auto *Variable = dyn_cast<VarDecl>(Target))
      R.json("variable", variable(Variable));
    else if (auto *Field = dyn_cast<FieldDecl>(Target))
      R.number("index", Field->getFieldIndex());
    else if (auto *Member = dyn_cast<EnumConstantDecl>(Target)) {
      auto *Enum = cast<EnumDecl>(Member->getDeclContext());
      R.json("enumeration", enumeration(Enum));
      R.number("index", std::distance(Enum->enumerator_begin(), llvm::find(Enum->enumerators(), Member)));
    }
  }

  // Also through a pointer whose value is known.
  const FunctionDecl *callee(const CallExpr &Call) {
    if (const FunctionDecl *Direct = Call.getDirectCallee())
      return Direct;
    Expr::EvalResult Result;
    if (!Call.getCallee()->getType()->isFunctionPointerType() || !Call.getCallee()->EvaluateAsRValue(Result, AST) ||
        Result.HasSideEffects || !Result.Val.isLValue())
      return nullptr;
    return dyn_cast_or_null<FunctionDecl>(Result.Val.getLValueBase().dyn_cast<const ValueDecl *>());
  }

  void describe(const Expr &E, Row &R) {
    if (auto *Name = dyn_cast<DeclRefExpr>(&E))
      refer(Name->getDecl(), R);
    else if (auto *Member = dyn_cast<MemberExpr>(&E))
      refer(Member->getMemberDecl(), R.flag("arrow", Member->isArrow()));
    else if (auto *Cast = dyn_cast<CastExpr>(&E)) {
      List Path;
      for (const CXXBaseSpecifier *Base : Cast->path())
        Path.add(type(Base->getType()));
      auto *Implicit = dyn_cast<ImplicitCastExpr>(Cast);
      R.word("cast", Cast->getCastKindName()).flag("implicit", Implicit && !Implicit->isPartOfExplicitCast());
      R.json("types", Cast->path_empty() ? "null" : string(Path));
    } else if (auto *Call = dyn_cast<CallExpr>(&E)) {
      if (const FunctionDecl *Callee = isa<CUDAKernelCallExpr>(Call) ? nullptr : callee(*Call))
        R.json("function", function(Callee));
    } else if (auto *Construction = dyn_cast<CXXConstructExpr>(&E))
      R.json("function", function(Construction->getConstructor())).flag("zeroes", Construction->requiresZeroInitialization())
          .flag("elidable", Construction->isElidable());
    else if (auto *Inherited = dyn_cast<CXXInheritedCtorInitExpr>(&E))
      R.json("function", function(Inherited->getConstructor()));
    else if (auto *Binary = dyn_cast<BinaryOperator>(&E)) {
      R.word("text", Binary->getOpcodeStr());
      if (auto *Compound = dyn_cast<CompoundAssignOperator>(Binary))
        R.json("types", List().add(type(Compound->getComputationLHSType())));
    } else if (auto *Unary = dyn_cast<UnaryOperator>(&E))
      R.word("text", UnaryOperator::getOpcodeStr(Unary->getOpcode())).flag("postfix", Unary->isPostfix());
    else if (isa<IntegerLiteral, FloatingLiteral, CharacterLiteral>(E) && E.getBeginLoc().isValid()) {
      SmallString<32> Buffer;
      R.text("text", Lexer::getSpelling(Sources.getSpellingLoc(E.getBeginLoc()), Buffer, Sources, AST.getLangOpts()));
    } else if (auto *Text = dyn_cast<StringLiteral>(&E); Text && Text->getCharByteWidth() == 1) {
      List Bytes;
      for (unsigned char Byte : Text->getBytes())
        Bytes.add(to_string(Byte));
      R.json("bytes", Bytes);
    } else if (auto *Trait = dyn_cast<UnaryExprOrTypeTraitExpr>(&E); Trait && Trait->getKind() == UETT_SizeOf)
      R.json("types", List().add(type(Trait->getTypeOfArgument())));
    else if (auto *Substituted = dyn_cast<SubstNonTypeTemplateParmExpr>(&E); Substituted && !Substituted->getPackIndex())
      R.text("text", Substituted->getParameter()->getName());
    else if (auto *Braces = dyn_cast<InitListExpr>(&E)) {
      R.json("filler", node(Braces->getArrayFiller())).flag("elidable", Braces->isSemanticForm() && Braces->isTransparent());
      if (const FieldDecl *Field = Braces->getInitializedFieldInUnion())
        refer(Field, R);
    } else if (auto *Parentheses = dyn_cast<CXXParenListInitExpr>(&E)) {
      R.json("filler", node(Parentheses->getArrayFiller()));
      if (const FieldDecl *Field = Parentheses->getInitializedFieldInUnion())
        refer(Field, R);
    }
  }

  void describeStatement(const Stmt &S, Row &R) {
    if (auto *Declarations = dyn_cast<DeclStmt>(&S)) {
      List Declared;
      for (const Decl *D : Declarations->decls()) {
        if (auto *Variable = dyn_cast<VarDecl>(D))
          Declared.add(variable(Variable));
        if (auto *Parts = dyn_cast<DecompositionDecl>(D))
          for (const BindingDecl *Part : Parts->bindings())
            if (const VarDecl *Holder = Part->getHoldingVar())
              Declared.add(variable(Holder));
      }
      R.json("declared", Declared);
    } else if (auto *Label = dyn_cast<LabelStmt>(&S))
      R.text("text", Label->getName());
    else if (auto *Jump = dyn_cast<GotoStmt>(&S))
      R.text("text", Jump->getLabel()->getName());
    else if (auto *If = dyn_cast<IfStmt>(&S))
      R.flag("elidable", If->isConstexpr());
    else if (auto *Attributed = dyn_cast<AttributedStmt>(&S))
      for (const Attr *Attribute : Attributed->getAttrs())
        if (auto *Hint = dyn_cast<LoopHintAttr>(Attribute);
            Hint && (Hint->getOption() == LoopHintAttr::Unroll || Hint->getOption() == LoopHintAttr::UnrollCount)) {
          R.word("text", Hint->getState() == LoopHintAttr::Disable ? "nounroll" : "unroll").json("filler", node(Hint->getValue()));
          break;
        }
  }

  // Each part of a statement has its own place, also where it is missing.
  static SmallVector<const Stmt *, 8> children(const Stmt &S) {
    if (auto *If = dyn_cast<IfStmt>(&S))
      return {If->getInit(), If->getConditionVariableDeclStmt(), If->getCond(), If->getThen(), If->getElse()};
    if (auto *Switch = dyn_cast<SwitchStmt>(&S))
      return {Switch->getInit(), Switch->getConditionVariableDeclStmt(), Switch->getCond(), Switch->getBody()};
    if (auto *While = dyn_cast<WhileStmt>(&S))
      return {While->getConditionVariableDeclStmt(), While->getCond(), While->getBody()};
    if (auto *Case = dyn_cast<CaseStmt>(&S))
      return {Case->getLHS(), Case->getRHS(), Case->getSubStmt()};
    if (auto *Each = dyn_cast<CXXForRangeStmt>(&S))
      return {Each->getInit(), Each->getRangeStmt(), Each->getBeginStmt(),   Each->getEndStmt(),
              Each->getCond(), Each->getInc(),       Each->getLoopVarStmt(), Each->getBody()};
    if (auto *Lambda = dyn_cast<LambdaExpr>(&S))
      return SmallVector<const Stmt *, 8>(Lambda->capture_inits());
    if (auto *Default = dyn_cast<CXXDefaultArgExpr>(&S))
      return {Default->getExpr()};
    if (auto *Default = dyn_cast<CXXDefaultInitExpr>(&S))
      return {Default->getExpr()};
    if (auto *Pseudo = dyn_cast<PseudoObjectExpr>(&S))
      return {Pseudo->getResultExpr()};
    if (auto *Opaque = dyn_cast<OpaqueValueExpr>(&S))
      return {Opaque->getSourceExpr()};
    if (auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&S))
      return {Rewritten->getSemanticForm()};
    if (isa<DeclStmt, UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, AsmStmt, CUDAKernelCallExpr>(S))
      return {};
    return SmallVector<const Stmt *, 8>(S.children());
  }
};
} // namespace

bool wantsProgram(const CompilerInstance &Compiler) { return Compiler.getFrontendOpts().PluginArgs.count("kpipe"); }

string describeProgram(CompilerInstance &Compiler) {
  if (!Compiler.getLangOpts().CUDA || Compiler.getDiagnostics().hasErrorOccurred())
    return "{}";
  return Lister(Compiler).run();
}
