package dev.berth.core.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

/** For a long run, add {@code -Djqwik.tries.default=1000000}. */
class QuantityFuzzTest {
  private static final List<String> SUFFIXES =
      List.of(
          "", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "e3",
          "E-2");
  private static final List<String> FACTORS =
      List.of(
          "1",
          "1e-9",
          "1e-6",
          "1e-3",
          "1e3",
          "1e6",
          "1e9",
          "1e12",
          "1e15",
          "1e18",
          "1024",
          "1048576",
          "1073741824",
          "1099511627776",
          "1125899906842624",
          "1152921504606846976",
          "1000",
          "0.01");

  @Provide
  Arbitrary<Resource> resources() {
    return Arbitraries.of(Resource.CPU, Resource.MEMORY, Resource.GPU, Resource.of("rdma/hca"));
  }

  @Provide
  Arbitrary<String> scraps() {
    return Arbitraries.oneOf(
            Arbitraries.of(SUFFIXES),
            Arbitraries.of(".", "-", "+", " ", "e", "i", "999", "0", ",", "\n", "\u0663", "%s"),
            Arbitraries.strings().numeric().ofMaxLength(20),
            Arbitraries.strings().ofMaxLength(1))
        .list()
        .ofMaxSize(5)
        .map(parts -> String.join("", parts));
  }

  @Provide
  Arbitrary<String> digits() {
    return Arbitraries.strings().numeric().ofMinLength(1).ofMaxLength(20);
  }

  @Provide
  Arbitrary<String> suffixes() {
    return Arbitraries.of(SUFFIXES);
  }

  @Property(seed = "1")
  void anyText_isAnAmountInRange_orIsRefusedByName(
      @ForAll("resources") Resource resource, @ForAll("scraps") String text) {
    long amount;
    try {
      amount = resource.parse(text);
    } catch (IllegalArgumentException e) {
      assertThat(e).hasMessageStartingWith(resource.name() + " ").hasMessageContaining("; ");
      return;
    }
    assertThat(amount).isBetween(0L, Resources.MAX);
  }

  @Property(seed = "2")
  void numberWithASuffix_isExactAndRoundsUp_orIsTooLarge(
      @ForAll("resources") Resource resource,
      @ForAll("digits") String whole,
      @ForAll("digits") String fraction,
      @ForAll boolean hasPoint,
      @ForAll("suffixes") String suffix) {
    String number = hasPoint ? whole + "." + fraction : whole;
    boolean thousandths = resource.equals(Resource.CPU) || resource.equals(Resource.GPU);
    BigDecimal exact =
        new BigDecimal(number)
            .multiply(new BigDecimal(FACTORS.get(SUFFIXES.indexOf(suffix))))
            .movePointRight(thousandths ? 3 : 0);
    if (exact.compareTo(BigDecimal.valueOf(Resources.MAX)) > 0) {
      assertThatThrownBy(() -> resource.parse(number + suffix)).hasMessageContaining("too large");
    } else {
      assertThat(BigDecimal.valueOf(resource.parse(number + suffix)))
          .isGreaterThanOrEqualTo(exact)
          .isLessThan(exact.add(BigDecimal.ONE));
    }
  }

  @Property(seed = "3")
  void formattedAmount_readsBack(
      @ForAll("resources") Resource resource,
      @ForAll @LongRange(max = Resources.MAX) long amount,
      @ForAll @IntRange(max = 61) int zeros) {
    long round = amount >> zeros << zeros;
    assertThat(resource.parse(resource.format(round))).isEqualTo(round);
  }
}
