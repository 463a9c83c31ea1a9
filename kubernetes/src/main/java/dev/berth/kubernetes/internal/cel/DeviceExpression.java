package dev.berth.kubernetes.internal.cel;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ForwardingMap;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.MapType;
import dev.cel.common.types.SimpleType;
import dev.cel.extensions.CelExtensions;
import dev.cel.extensions.CelListsExtensions;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A compiled selector. Two of the same text are equal. Thread-safe. */
public final class DeviceExpression {
  private static final int MAX_LENGTH = 10 << 10;

  /** The API server bounds a selector's cost, but a manifest has not been through it. */
  private static final int MAX_ITERATIONS = 10_000;

  private static final Cel CEL = environment();
  private static final Cache<String, DeviceExpression> COMPILED =
      CacheBuilder.newBuilder().maximumSize(2_000).build();

  /** Values by domain and name. A domain that the device lacks is there, and empty. */
  private static final class ByDomain extends ForwardingMap<String, Map<String, Object>> {
    private final Map<String, Map<String, Object>> known;

    private final Consumer<String> onLookup;

    ByDomain(Map<String, Map<String, Object>> known, Consumer<String> onLookup) {
      this.known = known;
      this.onLookup = onLookup;
    }

    @Override
    protected Map<String, Map<String, Object>> delegate() {
      return known;
    }

    @Override
    public Map<String, Object> get(@Nullable Object domain) {
      onLookup.accept(String.valueOf(domain));
      return known.getOrDefault(domain, Map.of());
    }
  }

  private final String text;
  private final CelRuntime.Program program;

  private DeviceExpression(String text) {
    this.text = text;
    try {
      program = CEL.createProgram(CEL.compile(text).getAst());
    } catch (CelValidationException e) {
      throw new IllegalArgumentException(e.getErrors().get(0).getMessage(), e);
    } catch (CelEvaluationException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  private static Cel environment() {
    CelOptions options =
        CelOptions.current()
            .enableHeterogeneousNumericComparisons(true)
            .comprehensionMaxIterations(MAX_ITERATIONS)
            .build();
    CelListsExtensions lists =
        CelExtensions.lists(EnumSet.complementOf(EnumSet.of(CelListsExtensions.Function.RANGE)));
    return KubernetesFunctions.addTo(CelFactory.plannerCelBuilder())
        .setOptions(options)
        .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
        .addVar("device", MapType.create(SimpleType.STRING, SimpleType.DYN))
        .addCompilerLibraries(
            CelExtensions.bindings(),
            CelExtensions.optional(),
            CelExtensions.strings(),
            CelExtensions.sets(),
            CelExtensions.comprehensions(),
            lists)
        .addRuntimeLibraries(
            CelExtensions.optional(),
            CelExtensions.strings(),
            CelExtensions.sets(),
            CelExtensions.comprehensions(),
            lists)
        .build();
  }

  /** Throws {@link IllegalArgumentException} with the compiler's words if the text is not valid. */
  public static DeviceExpression of(String text) {
    checkArgument(text.length() <= MAX_LENGTH, "it has over %s characters", MAX_LENGTH);
    return COMPILED.asMap().computeIfAbsent(text, DeviceExpression::new);
  }

  /** Returns what expressions see as {@code device}. Both maps are by domain and then by name. */
  public static Map<String, Object> device(
      String driver,
      Map<String, Map<String, Object>> attributes,
      Map<String, Map<String, Object>> capacity,
      boolean allowsMultipleAllocations) {
    return Map.of(
        "driver",
        driver,
        "attributes",
        new ByDomain(attributes, domain -> {}),
        "capacity",
        new ByDomain(capacity, domain -> {}),
        "allowMultipleAllocations",
        allowsMultipleAllocations);
  }

  /** Throws {@link IllegalArgumentException} if it has no answer, as for an unknown attribute. */
  public boolean selects(Map<String, Object> device) {
    try {
      if (program.eval(Map.of("device", device)) instanceof Boolean selected) {
        return selected;
      }
      throw new IllegalArgumentException("its result is neither true nor false");
    } catch (CelEvaluationException e) {
      throw new IllegalArgumentException(whyItFails(device), e);
    }
  }

  /**
   * CEL blames the name in a domain that the device lacks, so this looks at the last domain read.
   */
  private String whyItFails(Map<String, Object> device) {
    AtomicReference<String> hint = new AtomicReference<>("");
    Map<String, Object> watched = new HashMap<>(device);
    watched.replaceAll(
        (field, value) ->
            value instanceof ByDomain all
                ? new ByDomain(all.known, domain -> hint.set(lack(field, domain, all.keySet())))
                : value);
    try {
      program.eval(Map.of("device", watched));
      return "it has no result";
    } catch (CelEvaluationException e) {
      String problem = String.valueOf(Throwables.getRootCause(e).getMessage());
      String lack = requireNonNull(hint.get());
      return problem.contains("is not present") && !lack.isEmpty() ? lack : problem;
    }
  }

  private static String lack(String field, String domain, Set<String> domains) {
    return domains.contains(domain) || domains.isEmpty()
        ? ""
        : "device.%s has no domain \"%s\", only %s"
            .formatted(
                field,
                Ascii.truncate(domain, 64, "..."),
                String.join(" and ", new TreeSet<>(domains)));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeviceExpression that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
