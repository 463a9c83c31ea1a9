<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Faults only: layout belongs to the formatter. Waive one with @SuppressWarnings("checkstyle:Name"). -->
<module name="Checker">
  <module name="SuppressWarningsFilter"/>
  <module name="TreeWalker">
    <module name="SuppressWarningsHolder"/>

    <module name="AvoidStarImport"/>
    <module name="IllegalImport">
      <!-- guava-testlib brings JUnit 4, whose tests would silently never run. -->
      <property name="regexp" value="true"/>
      <property name="illegalPkgs" value="^sun, ^junit, ^org\.junit(?!\.jupiter|\.platform)"/>
    </module>

    <module name="CovariantEquals"/>
    <module name="DefaultComesLast"/>
    <module name="EmptyCatchBlock"/>
    <module name="EmptyStatement"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="NeedBraces"/>
    <module name="NoFinalizer"/>
    <module name="OneTopLevelClass"/>
    <module name="OuterTypeFilename"/>
    <module name="PackageDeclaration"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="StringLiteralEquality"/>
    <module name="UpperEll"/>

    <module name="InvalidJavadocPosition"/>
    <module name="NonEmptyAtclauseDescription"/>
  </module>
</module>
