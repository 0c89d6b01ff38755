<?xml version="1.0" encoding="UTF-8"?>
<component xmlns="http://www.accellera.org/XMLSchema/IPXACT/1685-2014">
<memoryMaps><memoryMap><name>main</name>
<addressBlock><name>control</name><baseAddress>'h100</baseAddress><range>256</range><width>32</width>
<registerFile><name>channel</name><dim>lanes</dim><addressOffset>16</addressOffset><range>16</range>
<register><name>status</name><dim>2</dim><addressOffset>0</addressOffset><size>32</size>
<field><name>pending</name><bitOffset>4</bitOffset><bitWidth>8</bitWidth>
<resets><reset><value>5</value><mask>15</mask></reset></resets>
<access>read-write</access><modifiedWriteValue>oneToClear</modifiedWriteValue></field>
<field><name>count</name><isPresent>1</isPresent><bitOffset>16</bitOffset><bitWidth>lanes * 2</bitWidth>
<volatile>true</volatile><access>read-only</access><readAction>clear</readAction></field>
</register></registerFile>
<register><name>key</name><addressOffset>128</addressOffset><size>128</size>
<field><name>value</name><bitOffset>0</bitOffset><bitWidth>100</bitWidth></field></register>
</addressBlock>
<addressBlock><name>buffer</name><baseAddress>4096</baseAddress><range>64</range><width>32</width><usage>memory</usage></addressBlock>
<addressUnitBits>8</addressUnitBits>
</memoryMap></memoryMaps>
<parameters><parameter parameterId="lanes"><name>LANES</name><value>1 + 2</value></parameter></parameters>
</component>
