// LLVM's rewriting utilities that its C API lacks.
#include "shim.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

extern "C" LLVMValueRef kpipe_clone_function(LLVMValueRef F) {
  ValueToValueMapTy Map;
  return wrap(CloneFunction(unwrap<Function>(F), Map));
}

// Takes the name, body, attributes and metadata. The caller rewires parameters and uses.
static Function *moveToType(Function &Old, FunctionType *Type) {
  Function *New = Function::Create(Type, Old.getLinkage(), Old.getAddressSpace());
  Old.getParent()->getFunctionList().insert(Old.getIterator(), New);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  Old.clearMetadata();
  New->takeName(&Old);
  New->splice(New->begin(), &Old);
  for (auto [OldArgument, NewArgument] : zip(Old.args(), New->args()))
    NewArgument.takeName(&OldArgument);
  return New;
}

extern "C" LLVMValueRef kpipe_move_to_type(LLVMValueRef F, LLVMTypeRef Type) {
  Function &Old = *unwrap<Function>(F);
  Function *New = moveToType(Old, unwrap<FunctionType>(Type));
  AttributeList Attributes = New->getAttributes();
  for (auto [OldArgument, NewArgument] : zip(Old.args(), New->args()))
    if (OldArgument.getType() != NewArgument.getType())
      Attributes = Attributes.removeParamAttributes(Old.getContext(), NewArgument.getArgNo());
  if (Old.getReturnType() != New->getReturnType())
    Attributes = Attributes.removeAttributesAtIndex(Old.getContext(), AttributeList::ReturnIndex);
  New->setAttributes(Attributes);
  return wrap(New);
}

extern "C" void kpipe_erase_global(LLVMValueRef G) { unwrap<GlobalValue>(G)->eraseFromParent(); }

extern "C" void kpipe_replace_initializer(LLVMValueRef Variable, LLVMValueRef Value) {
  unwrap<GlobalVariable>(Variable)->replaceInitializer(unwrap<Constant>(Value));
}

extern "C" void kpipe_drop_dead_constant_users(LLVMValueRef C) { unwrap<Constant>(C)->removeDeadConstantUsers(); }

extern "C" void kpipe_expand_constant_users(LLVMValueRef C) {
  convertUsersOfConstantsToInstructions({unwrap<Constant>(C)});
}

extern "C" void kpipe_split_if_else(LLVMValueRef Before, LLVMValueRef Condition, LLVMValueRef *Then,
                                    LLVMValueRef *Else) {
  Instruction *ThenEnd, *ElseEnd;
  SplitBlockAndInsertIfThenElse(unwrap(Condition), unwrap<Instruction>(Before)->getIterator(), &ThenEnd, &ElseEnd);
  *Then = wrap(ThenEnd);
  *Else = wrap(ElseEnd);
}

extern "C" void kpipe_move_before(LLVMValueRef I, LLVMValueRef Other) {
  unwrap<Instruction>(I)->moveBefore(unwrap<Instruction>(Other)->getIterator());
}

extern "C" void kpipe_lower_atomic(LLVMValueRef Atomic) {
  if (auto *Update = dyn_cast<AtomicRMWInst>(unwrap(Atomic)))
    lowerAtomicRMWInst(Update);
  else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(unwrap(Atomic)))
    lowerAtomicCmpXchgInst(Exchange);
  else if (auto *Load = dyn_cast<LoadInst>(unwrap(Atomic)))
    Load->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *Store = dyn_cast<StoreInst>(unwrap(Atomic)))
    Store->setAtomic(AtomicOrdering::NotAtomic);
}

extern "C" Text kpipe_sync_scope_name(LLVMValueRef Atomic) {
  auto *I = unwrap<Instruction>(Atomic);
  auto Scope = getAtomicSyncScopeID(I);
  return text(Scope ? I->getContext().getSyncScopeName(*Scope).value_or("") : "");
}

extern "C" void kpipe_remove_named_metadata(LLVMModuleRef M, Text Name) {
  if (NamedMDNode *Node = unwrap(M)->getNamedMetadata(Name.ref()))
    Node->eraseFromParent();
}

extern "C" void kpipe_annotate(LLVMValueRef Ref, Text Property) {
  GlobalValue &G = *unwrap<GlobalValue>(Ref);
  LLVMContext &Context = G.getContext();
  Metadata *Parts[] = {ValueAsMetadata::get(&G), MDString::get(Context, Property.ref()),
                       ValueAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), 1))};
  G.getParent()->getOrInsertNamedMetadata("nvvm.annotations")->addOperand(MDNode::get(Context, Parts));
}

extern "C" bool kpipe_intrinsic_fits(LLVMValueRef F) {
  SmallVector<Type *> Overloads;
  return Intrinsic::getIntrinsicSignature(unwrap<Function>(F), Overloads);
}

extern "C" Text kpipe_intrinsic_name(LLVMValueRef F) {
  return text(Intrinsic::getBaseName(unwrap<Function>(F)->getIntrinsicID()));
}

// Null if there is no such intrinsic, or if it can't have that type.
extern "C" LLVMValueRef kpipe_declare_intrinsic(LLVMModuleRef M, Text Name, LLVMTypeRef Type) {
  Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(Name.ref());
  SmallVector<llvm::Type *> Overloads;
  if (!Intrinsic::getIntrinsicSignature(Id, unwrap<FunctionType>(Type), Overloads))
    return nullptr;
  return wrap(Intrinsic::getOrInsertDeclaration(unwrap(M), Id, Overloads));
}

// -1 unless the constant is an integer or a float. Bits past its width are 0.
extern "C" int kpipe_constant_bit(LLVMValueRef C, uint32_t Index) {
  APInt Bits;
  if (auto *Int = dyn_cast<ConstantInt>(unwrap(C)))
    Bits = Int->getValue();
  else if (auto *Float = dyn_cast<ConstantFP>(unwrap(C)))
    Bits = Float->getValue().bitcastToAPInt();
  else
    return -1;
  return Index < Bits.getBitWidth() && Bits[Index];
}

extern "C" void kpipe_remove_unwinding(LLVMValueRef Ref) {
  Function &F = *unwrap<Function>(Ref);
  for (BasicBlock &Block : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator()))
      changeToCall(Invoke);
  EliminateUnreachableBlocks(F);
  F.setPersonalityFn(nullptr);
}

struct SpaceRules {
  void *State;
  uint32_t (*OfPointer)(void *, uint32_t);
  uint32_t (*OfVariable)(void *, LLVMValueRef);
};

namespace {
// Maps types, and the casts that mapping makes pointless.
struct SpaceMapper final : ValueMapTypeRemapper, ValueMaterializer {
  SpaceRules Rules;
  ValueToValueMapTy Values;
  DenseMap<Type *, Type *> Types;

  Type *remapType(Type *Old) override {
    if (Type *Known = Types.lookup(Old))
      return Known;
    SmallVector<Type *> Parts(map_range(Old->subtypes(), [&](Type *T) { return remapType(T); }));
    Type *New = Old;
    if (auto *P = dyn_cast<PointerType>(Old))
      New = PointerType::get(Old->getContext(), Rules.OfPointer(Rules.State, P->getAddressSpace()));
    else if (equal(Parts, Old->subtypes()))
      New = Old;
    else if (auto *A = dyn_cast<ArrayType>(Old))
      New = ArrayType::get(Parts[0], A->getNumElements());
    else if (auto *V = dyn_cast<VectorType>(Old))
      New = VectorType::get(Parts[0], V->getElementCount());
    else if (auto *F = dyn_cast<FunctionType>(Old))
      New = FunctionType::get(Parts[0], ArrayRef(Parts).drop_front(), F->isVarArg());
    else if (auto *S = dyn_cast<StructType>(Old))
      New = StructType::get(Old->getContext(), Parts, S->isPacked());
    return Types[Old] = New;
  }

  Value *materialize(Value *Old) override {
    auto *Cast = dyn_cast<ConstantExpr>(Old);
    if (!Cast || Cast->getOpcode() != Instruction::AddrSpaceCast)
      return nullptr;
    Constant *From = MapValue(Cast->getOperand(0), Values, RF_IgnoreMissingLocals, this, this);
    return ConstantExpr::getPointerBitCastOrAddrSpaceCast(From, remapType(Cast->getType()));
  }
};
} // namespace

// A variable whose space differs from that of its pointers is reached through a cast.
extern "C" void kpipe_map_address_spaces(LLVMModuleRef Ref, SpaceRules Rules) {
  Module &M = *unwrap(Ref);
  SpaceMapper Spaces;
  Spaces.Rules = Rules;
  ValueMapper Mapper(Spaces.Values, RF_IgnoreMissingLocals | RF_ReuseAndMutateDistinctMDs, &Spaces, &Spaces);

  SmallVector<std::pair<GlobalVariable *, GlobalVariable *>> Variables;
  for (GlobalVariable *Old : SmallVector<GlobalVariable *>(make_pointer_range(M.globals()))) {
    auto *New = new GlobalVariable(M, Spaces.remapType(Old->getValueType()), Old->isConstant(), Old->getLinkage(),
                                   nullptr, "", Old, Old->getThreadLocalMode(),
                                   Rules.OfVariable(Rules.State, wrap(Old)));
    New->copyAttributesFrom(Old);
    New->copyMetadata(Old, 0);
    New->takeName(Old);
    Spaces.Values[Old] = ConstantExpr::getPointerBitCastOrAddrSpaceCast(New, Spaces.remapType(Old->getType()));
    Variables.emplace_back(Old, New);
  }
  SmallVector<Function *> Replaced;
  for (Function *Old : SmallVector<Function *>(make_pointer_range(M))) {
    auto *Type = cast<FunctionType>(Spaces.remapType(Old->getFunctionType()));
    if (Type == Old->getFunctionType())
      continue;
    Function *New = moveToType(*Old, Type);
    for (auto [OldArgument, NewArgument] : zip(Old->args(), New->args()))
      Spaces.Values[&OldArgument] = &NewArgument;
    Spaces.Values[Old] = New;
    Replaced.push_back(Old);
  }

  for (auto [Old, New] : Variables)
    if (Old->hasInitializer())
      New->setInitializer(Mapper.mapConstant(*Old->getInitializer()));
  for (GlobalAlias &Alias : M.aliases())
    Alias.setAliasee(ConstantExpr::getPointerBitCastOrAddrSpaceCast(Mapper.mapConstant(*Alias.getAliasee()),
                                                                    Alias.getType()));
  for (Function &F : M) {
    for (Argument &A : F.args())
      if (Type *Copied = A.getParamByValType())
        A.addAttr(Attribute::getWithByValType(M.getContext(), Spaces.remapType(Copied)));
    // Not `remapFunction`, which would map the new parameters' types a second time.
    for (Instruction &I : instructions(F)) {
      Mapper.remapInstruction(I);
      Mapper.remapDbgRecordRange(&M, I.getDbgRecordRange());
    }
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isa<AddrSpaceCastInst>(I) && I.getType() == I.getOperand(0)->getType()) {
        I.replaceAllUsesWith(I.getOperand(0));
        I.eraseFromParent();
      }
  }

  Spaces.Values.clear();
  for (auto [Old, New] : Variables)
    Old->dropAllReferences();
  for (auto [Old, New] : Variables) {
    Old->removeDeadConstantUsers();
    Old->eraseFromParent();
  }
  for (Function *Old : Replaced) {
    Old->removeDeadConstantUsers();
    Old->replaceAllUsesWith(PoisonValue::get(Old->getType()));
    Old->eraseFromParent();
  }
  for (Function &F : make_early_inc_range(M))
    if (auto Renamed = Intrinsic::remangleIntrinsicFunction(&F)) {
      F.replaceAllUsesWith(*Renamed);
      F.eraseFromParent();
    }
}
