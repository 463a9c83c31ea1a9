package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.berth.core.internal.text.Arguments;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.GpuSet;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.immutables.value.Value;

/**
 * What the host stores with a placed pod, and gives back after a restart. Its size does not grow
 * with the gang. Store {@link #encode}: every later release reads it. Immutable. The {@code with}
 * methods serve a host that takes over pods which another scheduler placed.
 */
@Value.Immutable
public abstract class PlacementRecord {
  private static final String VERSION = "v1";
  private static final int MAX_LENGTH = 1 << 20;

  PlacementRecord() {}

  /** Returns the record of a pod without a guarantee, from the cards of each of its claims. */
  public static PlacementRecord of(List<GpuSet> gpusByClaim) {
    Arguments.requireNoNulls(gpusByClaim, "gpusByClaim");
    return ImmutablePlacementRecord.builder().gpusByClaim(gpusByClaim).guaranteed(false).build();
  }

  /** The cards of each of the pod's claims, in their order. */
  public abstract List<GpuSet> gpusByClaim();

  /** The pod's devices, each with its name alone. */
  public abstract List<AllocatedDevice> devices();

  /** Whether the pod is charged to its tenant's quota. */
  public abstract boolean guaranteed();

  /** For each card, the type of the quota cell that it is charged to. */
  public abstract Map<Integer, String> cellTypes();

  /** How many members of its gang have succeeded, by role. */
  public abstract Map<String, Integer> succeeded();

  /** When its gang started. */
  public abstract Optional<Instant> startedAt();

  /** Its gang's place in the order of submission. */
  public abstract OptionalLong sequence();

  /**
   * Whether its gang was let onto held room, and so is evicted if it overruns in a holder's way.
   */
  @Value.Default
  public boolean backfilled() {
    return false;
  }

  /** Its place in its group, if it is in a segment. State it again when you submit the member. */
  public abstract OptionalInt rank();

  /** How often its gang has been moved. */
  @Value.Default
  public int moves() {
    return 0;
  }

  /** Up to 16 of the nodes on which those moves stopped its gang. */
  public abstract Set<String> movedOff();

  /** While it leaves for a move, the node that is reserved for its replacement. */
  public abstract Optional<String> movingTo();

  public PlacementRecord withGpusByClaim(List<GpuSet> gpusByClaim) {
    Arguments.requireNoNulls(gpusByClaim, "gpusByClaim");
    return ((ImmutablePlacementRecord) this).copyWithGpusByClaim(gpusByClaim);
  }

  public PlacementRecord withDevices(List<AllocatedDevice> devices) {
    Arguments.requireNoNulls(devices, "devices");
    return ((ImmutablePlacementRecord) this)
        .copyWithDevices(
            Lists.transform(
                devices,
                it -> AllocatedDevice.of(it.claim(), it.request(), Device.of(it.device().name()))));
  }

  public PlacementRecord withRank(int rank) {
    return ((ImmutablePlacementRecord) this).copyWithRank(rank);
  }

  public PlacementRecord withMoves(int moves, Collection<String> movedOff) {
    Arguments.requireNoNulls(movedOff, "movedOff");
    return ((ImmutablePlacementRecord) this).copyWithMoves(moves).copyWithMovedOff(movedOff);
  }

  public PlacementRecord withMovingTo(String node) {
    return ((ImmutablePlacementRecord) this).copyWithMovingTo(requireNonNull(node, "node"));
  }

  public PlacementRecord withoutMovingTo() {
    return ((ImmutablePlacementRecord) this).copyWithMovingTo(Optional.empty());
  }

  public PlacementRecord withBackfilled(boolean backfilled) {
    return ((ImmutablePlacementRecord) this).copyWithBackfilled(backfilled);
  }

  public PlacementRecord withGuaranteed(boolean guaranteed) {
    return ((ImmutablePlacementRecord) this).copyWithGuaranteed(guaranteed);
  }

  public PlacementRecord withCellTypes(Map<Integer, ? extends String> types) {
    Arguments.requireNoNulls(types, "types");
    return ((ImmutablePlacementRecord) this).copyWithCellTypes(types);
  }

  public PlacementRecord withSucceeded(Map<String, ? extends Integer> counts) {
    Arguments.requireNoNulls(counts, "counts");
    return ((ImmutablePlacementRecord) this).copyWithSucceeded(counts);
  }

  public PlacementRecord withStartedAt(Instant startedAt) {
    return ((ImmutablePlacementRecord) this).copyWithStartedAt(startedAt);
  }

  public PlacementRecord withSequence(long sequence) {
    return ((ImmutablePlacementRecord) this).copyWithSequence(sequence);
  }

  @Value.Check
  void check() {
    startedAt().ifPresent(time -> Times.check("a placement record's startedAt", time));
    checkArgument(
        rank().orElse(0) >= 0,
        "a placement record's rank is %s; use zero or more",
        rank().orElse(0));
    checkArgument(moves() >= 0, "a placement record's moves are %s; use zero or more", moves());
  }

  /** Returns one line of ASCII, such as {@code v1;gpus=0,1;cells=NODE:0,1;seq=7}. */
  public final String encode() {
    StringJoiner text = new StringJoiner(";").add(VERSION);
    if (!gpusByClaim().isEmpty()) {
      text.add(
          "gpus=" + join(gpusByClaim(), "|", gpus -> join(gpus.toList(), ",", String::valueOf)));
    }
    if (!devices().isEmpty()) {
      text.add(
          "devices="
              + join(
                  devices(),
                  "|",
                  it ->
                      join(
                          List.of(it.claim(), it.request(), it.device().name()),
                          ":",
                          PlacementRecord::escape)));
    }
    if (guaranteed()) {
      Map<String, List<Integer>> cards = new TreeMap<>();
      new TreeMap<>(cellTypes())
          .forEach(
              (card, type) -> cards.computeIfAbsent(type, unused -> new ArrayList<>()).add(card));
      text.add(
          "cells="
              + join(
                  cards.entrySet(),
                  "|",
                  e -> escape(e.getKey()) + ":" + join(e.getValue(), ",", String::valueOf)));
    }
    if (!succeeded().isEmpty()) {
      text.add(
          "done="
              + join(
                  new TreeMap<>(succeeded()).entrySet(),
                  "|",
                  e -> escape(e.getKey()) + ":" + e.getValue()));
    }
    if (backfilled()) {
      text.add("backfilled=true");
    }
    startedAt().ifPresent(time -> text.add("at=" + time));
    sequence().ifPresent(sequence -> text.add("seq=" + sequence));
    rank().ifPresent(rank -> text.add("rank=" + rank));
    if (moves() > 0) {
      text.add("moves=" + moves());
    }
    if (!movedOff().isEmpty()) {
      text.add("off=" + join(new TreeSet<>(movedOff()), "|", PlacementRecord::escape));
    }
    movingTo().ifPresent(node -> text.add("to=" + escape(node)));
    return text.toString();
  }

  /**
   * Reads what {@link #encode} wrote.
   *
   * @throws IllegalArgumentException if the text is damaged, or from a later release
   */
  public static PlacementRecord parse(String text) {
    requireNonNull(text, "text");
    checkArgument(
        text.length() <= MAX_LENGTH, "a placement record has at most %s characters", MAX_LENGTH);
    List<String> fields = Splitter.on(';').splitToList(text.strip());
    checkArgument(
        fields.get(0).equals(VERSION),
        "placement record \"%s\" is not of version %s; use the release that wrote it, or a later one",
        text,
        VERSION);
    ImmutablePlacementRecord.Builder record = ImmutablePlacementRecord.builder().guaranteed(false);
    Set<String> seen = new HashSet<>();
    for (String field : fields.subList(1, fields.size())) {
      try {
        List<String> pair = pair(field, '=');
        checkArgument(seen.add(pair.get(0)));
        read(pair.get(0), pair.get(1), record);
      } catch (IllegalArgumentException | DateTimeException e) {
        throw new IllegalArgumentException(
            "placement record \""
                + text
                + "\" is damaged at \""
                + field
                + "\"; give it back as Berth wrote it",
            e);
      }
    }
    return record.build();
  }

  private static void read(String key, String value, ImmutablePlacementRecord.Builder record) {
    List<String> items = Splitter.on('|').omitEmptyStrings().splitToList(value);
    Set<Object> seen = new HashSet<>();
    switch (key) {
      case "gpus" -> items.forEach(item -> record.addGpusByClaim(cards(item)));
      case "devices" -> items.forEach(item -> record.addDevices(device(item)));
      case "cells" -> {
        record.guaranteed(true);
        for (String item : items) {
          List<String> pair = pair(item, ':');
          for (int card : cards(pair.get(1)).toList()) {
            checkArgument(seen.add(card));
            record.putCellTypes(card, unescape(pair.get(0)));
          }
        }
      }
      case "done" -> {
        for (String item : items) {
          List<String> pair = pair(item, ':');
          checkArgument(seen.add(unescape(pair.get(0))));
          record.putSucceeded(unescape(pair.get(0)), count(pair.get(1)));
        }
      }
      case "at" -> record.startedAt(Times.check("at", Instant.parse(value)));
      case "backfilled" -> {
        checkArgument(value.equals("true"));
        record.backfilled(true);
      }
      case "seq" -> record.sequence(Long.parseLong(value));
      case "rank" -> record.rank(count(value));
      case "moves" -> record.moves(count(value));
      case "off" -> items.forEach(node -> record.addMovedOff(unescape(node)));
      case "to" -> {
        checkArgument(!value.isEmpty());
        record.movingTo(unescape(value));
      }
      default -> throw new IllegalArgumentException(key);
    }
  }

  private static AllocatedDevice device(String text) {
    List<String> parts =
        Lists.transform(Splitter.on(':').splitToList(text), PlacementRecord::unescape);
    checkArgument(parts.size() == 3);
    return AllocatedDevice.of(parts.get(0), parts.get(1), Device.of(parts.get(2)));
  }

  private static int count(String text) {
    int count = Integer.parseInt(text);
    checkArgument(count >= 0);
    return count;
  }

  private static List<String> pair(String text, char separator) {
    List<String> pair = Splitter.on(separator).limit(2).splitToList(text);
    checkArgument(pair.size() == 2);
    return pair;
  }

  private static GpuSet cards(String list) {
    return GpuSet.copyOf(Splitter.on(',').splitToStream(list).map(Integer::valueOf).toList());
  }

  private static <T> String join(Collection<T> items, String separator, Function<T, String> text) {
    return items.stream().map(text).collect(Collectors.joining(separator));
  }

  private static String escape(String name) {
    return URLEncoder.encode(name, StandardCharsets.UTF_8);
  }

  private static String unescape(String name) {
    return URLDecoder.decode(name, StandardCharsets.UTF_8);
  }
}
