package dev.berth.kubernetes.internal.cel;

import com.google.common.collect.Comparators;
import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import dev.cel.bundle.CelBuilder;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.types.CelType;
import dev.cel.common.types.ListType;
import dev.cel.common.types.OpaqueType;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelFunctionOverload;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Adds Kubernetes' functions on quantities, versions, lists and regular expressions. */
final class KubernetesFunctions {
  private static final Map<Class<?>, CelType> TYPES =
      Map.of(
          Amount.class, OpaqueType.create("kubernetes.Quantity"),
          Version.class, OpaqueType.create("kubernetes.Semver"),
          String.class, SimpleType.STRING,
          Long.class, SimpleType.INT,
          Double.class, SimpleType.DOUBLE,
          Boolean.class, SimpleType.BOOL,
          List.class, ListType.create(SimpleType.DYN));

  private final CelBuilder cel;

  private KubernetesFunctions(CelBuilder cel) {
    this.cel = cel;
  }

  static CelBuilder addTo(CelBuilder cel) {
    KubernetesFunctions functions = new KubernetesFunctions(cel);
    functions.quantities();
    functions.versions();
    functions.lists();
    functions.patterns();
    return cel;
  }

  private void quantities() {
    global("quantity", Amount.class, args -> Amount.parse((String) args[0]), String.class);
    global("isQuantity", Boolean.class, args -> Amount.isValid((String) args[0]), String.class);
    global("sign", Long.class, args -> (long) ((Amount) args[0]).value().signum(), Amount.class);
    comparisons(Amount.class);
    member("sign", Long.class, Amount.class, it -> (long) it.value().signum());
    member("isInteger", Boolean.class, Amount.class, Amount::isInteger);
    member("asInteger", Long.class, Amount.class, it -> it.value().longValueExact());
    member("asApproximateFloat", Double.class, Amount.class, it -> it.value().doubleValue());
    arithmetic("add", BigDecimal::add);
    arithmetic("sub", BigDecimal::subtract);
  }

  private void arithmetic(String name, BiFunction<BigDecimal, BigDecimal, BigDecimal> operation) {
    member(
        name,
        Amount.class,
        Amount.class,
        Amount.class,
        (a, b) -> new Amount(operation.apply(a.value(), b.value())));
    member(
        name,
        Amount.class,
        Amount.class,
        Long.class,
        (a, b) -> new Amount(operation.apply(a.value(), BigDecimal.valueOf(b))));
  }

  private void versions() {
    global("semver", Version.class, args -> Version.parse(versionText(args)), String.class);
    global(
        "semver",
        Version.class,
        args -> Version.parse(versionText(args)),
        String.class,
        Boolean.class);
    global("isSemver", Boolean.class, args -> Version.isValid(versionText(args)), String.class);
    global(
        "isSemver",
        Boolean.class,
        args -> Version.isValid(versionText(args)),
        String.class,
        Boolean.class);
    comparisons(Version.class);
    member("major", Long.class, Version.class, Version::major);
    member("minor", Long.class, Version.class, Version::minor);
    member("patch", Long.class, Version.class, Version::patch);
  }

  private static String versionText(Object[] args) {
    return args.length > 1 && (Boolean) args[1]
        ? Version.normalized((String) args[0])
        : (String) args[0];
  }

  private <T extends Comparable<T>> void comparisons(Class<T> type) {
    member("compareTo", Long.class, type, type, (a, b) -> (long) Integer.signum(a.compareTo(b)));
    member("isGreaterThan", Boolean.class, type, type, (a, b) -> a.compareTo(b) > 0);
    member("isLessThan", Boolean.class, type, type, (a, b) -> a.compareTo(b) < 0);
  }

  private void lists() {
    member(
        "isSorted",
        Boolean.class,
        List.class,
        list -> Comparators.isInOrder((List<?>) list, KubernetesFunctions::compare));
    member(
        "min",
        Object.class,
        List.class,
        list -> Collections.min((List<?>) list, KubernetesFunctions::compare));
    member(
        "max",
        Object.class,
        List.class,
        list -> Collections.max((List<?>) list, KubernetesFunctions::compare));
    member("sum", Object.class, List.class, KubernetesFunctions::sum);
    member(
        "indexOf", Long.class, List.class, Object.class, (list, item) -> (long) list.indexOf(item));
    member(
        "lastIndexOf",
        Long.class,
        List.class,
        Object.class,
        (list, item) -> (long) list.lastIndexOf(item));
  }

  @SuppressWarnings("unchecked") // Items that cannot be compared fail the evaluation.
  private static int compare(Object one, Object other) {
    return ((Comparable<Object>) one).compareTo(other);
  }

  private static Object sum(List<?> list) {
    if (list.stream().allMatch(Long.class::isInstance)) {
      return list.stream().mapToLong(Long.class::cast).reduce(0, Math::addExact);
    }
    return list.stream().mapToDouble(Double.class::cast).sum();
  }

  private void patterns() {
    member(
        "find",
        String.class,
        String.class,
        String.class,
        (text, pattern) -> String.join("", findAll(text, pattern, 1)));
    member(
        "findAll",
        List.class,
        String.class,
        String.class,
        (text, pattern) -> findAll(text, pattern, -1));
    add(
        "findAll",
        true,
        List.class,
        args -> findAll((String) args[0], (String) args[1], (Long) args[2]),
        String.class,
        String.class,
        Long.class);
  }

  private static List<String> findAll(String text, String pattern, long limit) {
    List<String> found = new ArrayList<>();
    for (Matcher matcher = Pattern.compile(pattern).matcher(text);
        found.size() != limit && matcher.find(); ) {
      found.add(matcher.group());
    }
    return found;
  }

  private void global(
      String name, Class<?> result, CelFunctionOverload body, Class<?>... parameters) {
    add(name, false, result, body, parameters);
  }

  @SuppressWarnings("Immutable") // The bodies have no state.
  private <A> void member(String name, Class<?> result, Class<A> target, Function<A, Object> body) {
    add(name, true, result, args -> body.apply(target.cast(args[0])), target);
  }

  @SuppressWarnings("Immutable") // The bodies have no state.
  private <A, B> void member(
      String name,
      Class<?> result,
      Class<A> target,
      Class<B> parameter,
      BiFunction<A, B, Object> body) {
    add(
        name,
        true,
        result,
        args -> body.apply(target.cast(args[0]), parameter.cast(args[1])),
        target,
        parameter);
  }

  private void add(
      String name,
      boolean member,
      Class<?> result,
      CelFunctionOverload body,
      Class<?>... parameters) {
    String id =
        (member ? "." : "") + name + Stream.of(parameters).map(Class::getSimpleName).toList();
    List<CelType> types = Stream.of(parameters).map(KubernetesFunctions::typeOf).toList();
    CelOverloadDecl overload =
        member
            ? CelOverloadDecl.newMemberOverload(id, typeOf(result), types)
            : CelOverloadDecl.newGlobalOverload(id, typeOf(result), types);
    cel.addFunctionDeclarations(CelFunctionDecl.newFunctionDeclaration(name, overload))
        .addFunctionBindings(CelFunctionBinding.from(id, List.of(parameters), body));
  }

  private static CelType typeOf(Class<?> type) {
    return TYPES.getOrDefault(type, SimpleType.DYN);
  }
}
