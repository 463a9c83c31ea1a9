package dev.berth.core.internal.mig;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The MIG instances that one model of card can hold. Each lies on consecutive memory slices from
 * one of a few starts, and uses some of the card's compute slices.
 */
public record MigGeometry(String family, int gigabytes, int computeSlices, List<Profile> profiles) {
  /** The attributes of an instance. */
  public static final String PROFILE = "profile";

  public static final String START = "start";

  /** Cards report a little less or more memory than their name says. */
  private static final double TOLERANCE = 0.08;

  private static final Pattern NAMED_SIZE = Pattern.compile("(\\d+) ?GB");

  /**
   * One size of instance.
   *
   * @param size in memory slices
   */
  public record Profile(String name, int compute, int size, List<Integer> starts) {
    /** A card has one set of media engines. */
    public boolean takesMediaEngines() {
      return name.endsWith("+me");
    }
  }

  /** Within a family, the first is meant where the memory is not known. */
  private static final List<MigGeometry> ALL =
      List.of(
          ofSeven("A100", 40, 5, 10, 20),
          ofSeven("A100", 80, 10, 20, 40),
          ofSeven("H100", 80, 10, 20, 40),
          ofSeven("H100", 94, 12, 24, 47),
          new MigGeometry(
              "A30",
              24,
              4,
              List.of(
                  new Profile("1g.6gb", 1, 1, List.of(0, 1, 2, 3)),
                  new Profile("1g.6gb+me", 1, 1, List.of(0, 1, 2, 3)),
                  new Profile("2g.12gb", 2, 2, List.of(0, 2)),
                  new Profile("2g.12gb+me", 2, 2, List.of(0, 2)),
                  new Profile("4g.24gb", 4, 4, List.of(0)))));

  private static MigGeometry ofSeven(String family, int whole, int eighth, int quarter, int half) {
    List<Integer> anySlice = List.of(0, 1, 2, 3, 4, 5, 6);
    return new MigGeometry(
        family,
        whole,
        7,
        List.of(
            new Profile("1g." + eighth + "gb", 1, 1, anySlice),
            new Profile("1g." + eighth + "gb+me", 1, 1, anySlice),
            new Profile("1g." + quarter + "gb", 1, 2, List.of(0, 2, 4, 6)),
            new Profile("2g." + quarter + "gb", 2, 2, List.of(0, 2, 4)),
            new Profile("3g." + half + "gb", 3, 4, List.of(0, 4)),
            new Profile("4g." + half + "gb", 4, 4, List.of(0)),
            new Profile("7g." + whole + "gb", 7, 8, List.of(0))));
  }

  /**
   * Finds a card's geometry. Without its memory, the size in its model's name counts.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static MigGeometry of(String model, long memory) {
    String upper = model.toUpperCase(Locale.ROOT);
    Matcher named = NAMED_SIZE.matcher(upper);
    double gigabytes =
        memory > 0
            ? (double) memory / (1L << 30)
            : named.find() ? Double.parseDouble(named.group(1)) : 0;
    List<MigGeometry> family =
        ALL.stream().filter(it -> upper.matches(".*\\b" + it.family + "(?!\\d).*")).toList();
    checkArgument(
        !family.isEmpty(),
        "MIG is known for A100, H100 and A30, not for \"%s\"; list its partitions as devices",
        model);
    // An A100 is as likely to be of one size as of the other.
    boolean guesses = gigabytes == 0 && !family.get(0).family.equals("A100");
    return family.stream()
        .filter(it -> guesses || Math.abs(gigabytes / it.gigabytes - 1) <= TOLERANCE)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "the MIG profiles of %s depend on its memory; give one of %s"
                        .formatted(
                            model, family.stream().map(it -> it.gigabytes + "Gi").toList())));
  }

  /**
   * What an instance costs, in thousandths of its card. It is rounded down, so that all fit one.
   */
  public int share(Profile profile) {
    return 1000 * profile.compute / computeSlices;
  }

  /**
   * Returns what an instance costs on every card that has its profile.
   *
   * @throws IllegalArgumentException if none has
   */
  public static int shareOf(String profile) {
    for (MigGeometry geometry : ALL) {
      for (Profile known : geometry.profiles) {
        if (known.name.equals(profile)) {
          return geometry.share(known);
        }
      }
    }
    List<String> names =
        ALL.stream().flatMap(it -> it.profiles.stream()).map(Profile::name).distinct().toList();
    throw new IllegalArgumentException(
        "MIG profile \"" + profile + "\" is not known; use one of " + String.join(", ", names));
  }
}
