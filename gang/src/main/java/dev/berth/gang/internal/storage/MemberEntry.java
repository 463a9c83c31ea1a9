package dev.berth.gang.internal.storage;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.AttemptHistory;
import dev.berth.gang.internal.job.FinishedMember;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.job.Termination;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.MemberStatus;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.Segment;
import dev.berth.gang.model.StopReason;
import dev.berth.topology.internal.QuotaCharge;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of one member.
 *
 * @param outcome null unless it has finished
 * @param placed null unless it is on a node
 */
record MemberEntry(
    String gang,
    long index,
    Member member,
    AttemptHistory history,
    MemberStatus.@Nullable State outcome,
    @Nullable Placed placed) {

  /**
   * A member's place.
   *
   * @param running false if it is starting, or was when it began to leave
   * @param record null if its cards are only a guess
   */
  record Placed(
      String node,
      boolean running,
      @Nullable PlacementRecord record,
      List<AllocatedDevice> devices,
      @Nullable Termination termination) {}

  static Fields write(Task task) {
    AttemptHistory history = task.history();
    Allocation placed = task.placed();
    return write(task.job(), task.index(), task.member(), history.count())
        .put("attempt", history.last(), 0L)
        .put("confirmed", history.confirmed(), false)
        .put("retries", history.retries(), 0)
        .put("failedStarts", history.failedStarts(), 0)
        .putAll("failedOn", history.failedOn())
        .put("placed", placed == null ? null : write(task, placed));
  }

  static Fields write(Job job, FinishedMember finished) {
    return write(job, finished.index(), finished.member(), finished.attempts())
        .put("outcome", finished.state());
  }

  private static Fields write(Job job, long index, Member member, int attempts) {
    return new Fields()
        .put("gang", job.name())
        .put("index", index)
        .put("pod", PodCodec.write(member.pod()))
        .put("role", member.role(), "")
        .put("evictable", member.evictable(), true)
        .putMap("sharers", new TreeMap<>(member.sharers()))
        .put("group", member.group(), "")
        .put("within", member.within().orElse(null))
        .put("near", member.near().orElse(null))
        .putAll(
            "segment",
            Lists.transform(
                member.segments(),
                each ->
                    new Fields()
                        .put("size", each.size())
                        .put(each.required() ? "within" : "near", each.level())))
        .put("rank", member.rank().isPresent() ? member.rank().getAsInt() : null)
        .put("attempts", attempts, 0);
  }

  private static Fields write(Task task, Allocation placed) {
    Termination leaving = task.termination();
    Placement.State state = leaving == null ? placed.state() : task.stateIfKept();
    Fields fields =
        new Fields()
            .put("node", placed.node())
            .put("running", state == Placement.State.RUNNING, false)
            .put("guessed", placed.provisional(), false);
    if (!placed.provisional()) {
      placed
          .gpusByClaim()
          .forEach(cards -> fields.put("cards", new Fields().putAll("index", cards.toList())));
    }
    fields.putAll("device", Lists.transform(placed.held().known(), DeviceCodec::write));
    if (placed.charge() instanceof QuotaCharge charge) {
      fields.put("guaranteed", true).putMap("cells", new TreeMap<>(charge.cellTypes(placed)));
    } else if (leaving != null && task.job().guaranteed() && !task.onlyBorrows()) {
      // It has given up its quota, but gets that back if the host keeps it.
      fields.put("guaranteed", true).putMap("cells", new TreeMap<>(task.cellTypes()));
    }
    return leaving == null
        ? fields
        : fields.put("leaving", leaving.cause()).put("stop", leaving.stop());
  }

  static MemberEntry read(Fields fields) {
    Pod pod =
        PodCodec.read(
            fields.group("pod").orElseThrow(() -> new IllegalArgumentException("it has no pod")));
    return new MemberEntry(
        fields.text("gang"),
        fields.wide("index"),
        readMember(pod, fields),
        new AttemptHistory(
            fields.wide("attempt"),
            fields.number("attempts", 0),
            fields.flag("confirmed", false),
            fields.number("retries", 0),
            fields.number("failedStarts", 0),
            ImmutableSet.copyOf(fields.all("failedOn"))),
        fields.optional("outcome").map(MemberStatus.State::valueOf).orElse(null),
        fields.group("placed").map(MemberEntry::readPlaced).orElse(null));
  }

  private static Member readMember(Pod pod, Fields fields) {
    Member member =
        Member.of(pod)
            .withRole(fields.optional("role").orElse(""))
            .withEvictable(fields.flag("evictable", true))
            .withSharers(fields.map("sharers"))
            .withGroup(fields.optional("group").orElse(""))
            .withSegments(
                fields.groups("segment").stream()
                    .map(MemberEntry::readSegment)
                    .toArray(Segment[]::new));
    member = fields.optional("within").map(member::withWithin).orElse(member);
    member = fields.optional("near").map(member::withNear).orElse(member);
    return fields.optional("rank").map(Integer::valueOf).map(member::withRank).orElse(member);
  }

  private static Segment readSegment(Fields fields) {
    int size = fields.number("size", 0);
    return fields
        .optional("within")
        .map(level -> Segment.within(size, level))
        .orElseGet(() -> Segment.near(size, fields.text("near")));
  }

  private static Placed readPlaced(Fields fields) {
    Map<Integer, String> cells = new TreeMap<>();
    fields.map("cells").forEach((card, type) -> cells.put(Integer.valueOf(card), type));
    PlacementRecord record =
        PlacementRecord.of(
                fields.groups("cards").stream()
                    .map(
                        cards ->
                            GpuSet.copyOf(Lists.transform(cards.all("index"), Integer::valueOf)))
                    .toList())
            .withGuaranteed(fields.flag("guaranteed", false))
            .withCellTypes(cells);
    StopReason stop = fields.optional("stop").map(StopReason::valueOf).orElse(null);
    return new Placed(
        fields.text("node"),
        fields.flag("running", false),
        fields.flag("guessed", false) ? null : record,
        fields.groups("device").stream().map(DeviceCodec::device).toList(),
        fields
            .optional("leaving")
            .map(cause -> new Termination(Termination.Cause.valueOf(cause), stop, false))
            .orElse(null));
  }
}
