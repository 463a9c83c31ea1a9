package dev.berth.gang.internal;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A member's place in its job. What it holds is in the ledger. */
public final class Seat {
  private final Job job;
  private Member member;
  private @Nullable Shape shape;

  /** Nodes on which it failed to start, with the time until which it avoids them. */
  private Map<String, Instant> avoided = Map.of();

  /** The record that the host has. */
  @Nullable PlacementRecord stored;

  /** Its quota cells' types, kept while its allocation has no charge. */
  Map<Integer, String> cellTypes = Map.of();

  /** Whether it had no guarantee when last on record, so that it cannot be given one. */
  boolean onlyBorrows;

  /** Whether the plugins have yet to learn of it. */
  boolean unannounced = true;

  /** Whether it is terminating, and so never waits again. */
  boolean leaving;

  /** Whether it began to terminate with its start unconfirmed, and that still is. */
  boolean leavingUnstarted;

  /** Terminating for so long that plans no longer count on its room. */
  boolean stuck;

  /** The gang that it is being evicted for. */
  @Nullable Job evictedFor;

  /** All that makes two members interchangeable. */
  static final class Shape {
    private final List<Object> parts;
    private final int hash;

    Shape(Member member, Set<String> avoided) {
      parts = List.of(member.pod().withName("-"), member.role(), member.evictable(), avoided);
      hash = parts.hashCode();
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Shape that && hash == that.hash && parts.equals(that.parts);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  Seat(Job job, Member member) {
    this.job = job;
    this.member = member;
  }

  /** Saves every field that a dispatch changes. */
  void saveTo(Checkpoint saved) {
    saved.value(shape, value -> shape = value);
    saved.value(avoided, value -> avoided = value);
    saved.value(stored, value -> stored = value);
    saved.value(cellTypes, value -> cellTypes = value);
    saved.value(onlyBorrows, value -> onlyBorrows = value);
    saved.value(unannounced, value -> unannounced = value);
    saved.value(leaving, value -> leaving = value);
    saved.value(leavingUnstarted, value -> leavingUnstarted = value);
    saved.value(stuck, value -> stuck = value);
    saved.value(evictedFor, value -> evictedFor = value);
  }

  Job job() {
    return job;
  }

  public Pod pod() {
    return member.pod();
  }

  public String name() {
    return member.pod().name();
  }

  String role() {
    return member.role();
  }

  Member member() {
    return member;
  }

  void setMember(Member next) {
    member = next;
    shape = null;
  }

  Set<String> avoided() {
    return avoided.keySet();
  }

  void avoid(String node, Instant until) {
    avoided =
        ImmutableMap.<String, Instant>builder().putAll(avoided).put(node, until).buildKeepingLast();
    shape = null;
  }

  void forgive(Instant now) {
    avoided = ImmutableMap.copyOf(Maps.filterValues(avoided, now::isBefore));
    shape = null;
  }

  /** Like {@link #shape}, equal for members that differ in their labels alone. */
  Shape shapeWithoutLabels() {
    return pod().labels().isEmpty()
        ? shape()
        : new Shape(member.withPod(pod().withLabels(Map.of())), avoided());
  }

  Shape shape() {
    if (shape == null) {
      shape = new Shape(member, avoided());
    }
    return shape;
  }
}
