package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.berth.gang.model.Member;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a group of members asks of the topology.
 *
 * @param cuts widest first: the group as a whole, and then its segments
 */
public record Layout(String group, boolean named, List<Cut> cuts) {
  /** The size of the cut that is the whole group. */
  public static final int WHOLE = Integer.MAX_VALUE;

  /** Every {@code size} consecutive ranks must, or should, lie in one domain of a level. */
  public record Cut(int size, String level, boolean required) {}

  /** The members of one cut that lie together. */
  public record Part(Layout layout, Cut cut, int index) {}

  /** Null for a member that asks for nothing of its own. */
  static @Nullable Layout of(Member member) {
    if (member.within().isEmpty() && member.near().isEmpty() && member.segments().isEmpty()) {
      return null;
    }
    List<Cut> cuts = new ArrayList<>();
    member.within().ifPresent(level -> cuts.add(new Cut(WHOLE, level, true)));
    member.near().ifPresent(level -> cuts.add(new Cut(WHOLE, level, false)));
    member
        .segments()
        .forEach(each -> cuts.add(new Cut(each.size(), each.level(), each.required())));
    boolean named = !member.group().isEmpty();
    return new Layout(named ? member.group() : member.role(), named, List.copyOf(cuts));
  }

  /**
   * The widest segment that a member is in, which starts and stops as one. Null if it is in none.
   */
  public static @Nullable Part unitOf(Task task) {
    Layout layout = task.layout();
    for (Cut cut : layout == null ? List.<Cut>of() : layout.cuts) {
      if (cut.size() != WHOLE) {
        return partOf(task, cut);
      }
    }
    return null;
  }

  public static Part partOf(Task task, Cut cut) {
    return new Part(requireNonNull(task.layout()), cut, task.rank() / cut.size());
  }

  /** Groups members by {@link #unitOf}, each group in the order of rank. The others stand alone. */
  public static List<List<Task>> unitsOf(Collection<Task> tasks) {
    Map<Object, List<Task>> units = new LinkedHashMap<>();
    tasks.forEach(
        task ->
            units
                .computeIfAbsent(
                    requireNonNullElse(unitOf(task), task), unused -> new ArrayList<>())
                .add(task));
    units.values().forEach(unit -> unit.sort(Comparator.comparingInt(Task::rank)));
    return List.copyOf(units.values());
  }
}
