package dev.berth.core.internal.diagnosis;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Resource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Groups nodes by reason, keeping for each shortage the node that came closest. */
final class ReasonCounts {
  private static final Comparator<Reason> COMMONEST_FIRST =
      Comparator.comparingInt((Reason reason) -> -reason.nodeCount())
          .thenComparing(Reason::code)
          .thenComparing(Reason::subject)
          .thenComparing(Reason::message);

  /** These have several causes for one subject, which only their messages tell apart. */
  private static final Set<ReasonCode> BY_MESSAGE =
      EnumSet.of(ReasonCode.EXCLUSIVE_DOMAIN, ReasonCode.NO_SUCH_DEVICES);

  private static final class Group {
    final Reason first;
    int nodes;
    long asked = Long.MAX_VALUE;
    long free;

    Group(Reason first) {
      this.first = first;
    }

    /** Keeps both amounts of one node, since nodes may fall short of different claims. */
    void keepIfCloser(long nodeAsked, long nodeFree) {
      if (nodeAsked - nodeFree < asked - free) {
        asked = nodeAsked;
        free = nodeFree;
      }
    }
  }

  private final Map<ReasonCode, Map<String, Group>> groups = new EnumMap<>(ReasonCode.class);

  void add(Reason reason, int nodes) {
    String key =
        BY_MESSAGE.contains(reason.code())
            ? reason.subject() + "\n" + reason.message()
            : reason.subject();
    Group group = group(reason.code(), key, () -> reason);
    group.nodes += nodes;
    reason.shortage().ifPresent(amounts -> group.keepIfCloser(amounts.asked(), amounts.free()));
  }

  /** Counts nodes that are short of something, of which the best has {@code free}. */
  void addShort(ReasonCode code, Resource resource, long asked, long free, int nodes) {
    if (nodes > 0) {
      Group group =
          group(
              code,
              resource.name(),
              () ->
                  Reason.of(code, resource.name(), "")
                      .withShortage(new Shortage(resource, asked, free)));
      group.nodes += nodes;
      group.keepIfCloser(asked, free);
    }
  }

  private Group group(ReasonCode code, String subject, Supplier<Reason> reason) {
    Map<String, Group> bySubject = groups.computeIfAbsent(code, unused -> new HashMap<>());
    Group group = bySubject.get(subject);
    if (group == null) {
      group = new Group(reason.get());
      bySubject.put(subject, group);
    }
    return group;
  }

  /** Returns the reasons that cover the most nodes first, then by code and subject. */
  List<Reason> reasons() {
    List<Reason> reasons = new ArrayList<>();
    groups.values().forEach(bySubject -> bySubject.values().forEach(g -> reasons.add(finish(g))));
    reasons.sort(COMMONEST_FIRST);
    return List.copyOf(reasons);
  }

  private static Reason finish(Group group) {
    Reason reason = group.first.withNodeCount(group.nodes);
    if (reason.shortage().isEmpty()) {
      return reason;
    }
    Resource resource = reason.shortage().get().resource();
    String what =
        switch (reason.code()) {
          case INSUFFICIENT_RESOURCE -> "short of " + resource;
          case GPU_MEMORY -> "short of gpu memory";
          case GPU_FRAGMENTED -> "with enough gpu in all but not on the same cards";
          case GPU_UNHEALTHY -> "short of healthy gpus";
          default -> reason.message();
        };
    if (group.free >= group.asked) {
      // Claims that fit one by one but not together lack no amount that could be named.
      return Reason.of(reason.code(), reason.subject(), what).withNodeCount(group.nodes);
    }
    return reason
        .withShortage(new Shortage(resource, group.asked, group.free))
        .withMessage(
            what
                + " (needs "
                + resource.format(group.asked)
                + (group.nodes > 1 ? ", best node has " : ", has ")
                + resource.format(group.free)
                + " free)");
  }
}
